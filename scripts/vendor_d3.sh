#!/usr/bin/env bash
# Bundles the parts of D3 that the forest explorer uses, with their licences. Needs npm.
set -euo pipefail
out="$(cd "$(dirname "$0")/.." && pwd)/provenance_plugin/static/provenance_plugin/vendor"
work="$(mktemp -d)"
trap 'rm -r "$work"' EXIT
cd "$work"

npm install --silent esbuild@0.28.2 d3-hierarchy@3.1.3 d3-selection@3.0.1 d3-shape@3.2.1 d3-zoom@3.0.1
cat > parts.js <<'END'
export { hierarchy, tree } from "d3-hierarchy";
export { select } from "d3-selection";
export { linkHorizontal } from "d3-shape";
export { zoom, zoomIdentity } from "d3-zoom";
END
npx esbuild parts.js --bundle --minify --global-name=provenanceD3 --outfile="$out/d3.min.js" \
  --banner:js='/* D3, by Mike Bostock and contributors; see LICENSE.txt. Made by scripts/vendor_d3.sh. */'
(cd node_modules && tail -n +1 d3-*/LICENSE) > "$out/LICENSE.txt"
