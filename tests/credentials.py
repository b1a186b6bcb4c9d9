"""Signs test pictures with C2PA content credentials, under a certificate made on the spot."""

import io
from datetime import UTC, datetime, timedelta

import c2pa
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.x509.oid import ExtendedKeyUsageOID


def _certificate(key):
    issuer_key, now = ec.generate_private_key(ec.SECP256R1()), datetime.now(UTC)
    issuer, subject = (x509.Name.from_rfc4514_string(f"CN={name},O=Tests") for name in ("Issuer", "Signer"))
    builder = x509.CertificateBuilder(
        issuer, subject, key.public_key(), 1, now - timedelta(1), now + timedelta(1)
    )
    for extension in (
        x509.BasicConstraints(False, None),
        x509.KeyUsage(True, *[False] * 8),
        x509.ExtendedKeyUsage([ExtendedKeyUsageOID.EMAIL_PROTECTION]),
        x509.AuthorityKeyIdentifier.from_issuer_public_key(issuer_key.public_key()),
        x509.SubjectKeyIdentifier.from_public_key(key.public_key()),
    ):
        builder = builder.add_extension(extension, critical=False)
    return builder.sign(issuer_key, hashes.SHA256()).public_bytes(serialization.Encoding.PEM).decode()


def signed(jpeg, parent=None, relationship="parentOf"):
    key = ec.generate_private_key(ec.SECP256R1())
    signer = c2pa.Signer.from_callback(
        lambda data: key.sign(data, ec.ECDSA(hashes.SHA256())), c2pa.C2paSigningAlg.ES256, _certificate(key)
    )
    builder = c2pa.Builder({}, context=c2pa.Context.from_dict({"verify": {"verify_after_sign": False}}))
    if parent:
        builder.add_ingredient(
            {"title": "parent", "relationship": relationship}, "image/jpeg", io.BytesIO(parent)
        )
    output = io.BytesIO()
    builder.sign(signer, "image/jpeg", io.BytesIO(jpeg), output)
    return output.getvalue()
