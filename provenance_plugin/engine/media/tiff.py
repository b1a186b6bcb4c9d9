"""Opens TIFF files."""

from PIL import Image
from PIL.TiffImagePlugin import TiffImageFile

from .metadata_blocks import as_bytes


class TiffFile(TiffImageFile):
    def getexif(self) -> Image.Exif:
        """Pillow asks for this while it opens a file, and fails on XMP that is declared as text."""
        self.info["xmp"] = as_bytes(self.info.get("xmp"))
        return super().getexif()
