#!/usr/bin/env bash
# Gradescope runs this once, as root, to build the autograder's image.
set -euo pipefail
umask 022 # student code runs as another user, who must be able to read Python
source=$(cd "$(dirname "$0")" && pwd)
root=$(dirname "$source")

apt-get update
DEBIAN_FRONTEND=noninteractive apt-get install -y --no-install-recommends ca-certificates libseccomp2 python3-venv

# The Python and the libraries of the machine that built the zip, so that the marks are the same.
# The system's python3 stays as it is, since Gradescope's own harness runs on it.
version=$(cat "$source/python-version")
python=/usr/bin/python3
if [[ $($python -V) != "Python $version."* ]]; then
    $python -m venv "$root/uv"
    "$root/uv/bin/pip" install --no-cache-dir "uv>=0.8"
    export UV_PYTHON_INSTALL_DIR=$root/python
    "$root/uv/bin/uv" python install --no-bin "$version"
    python=$("$root/uv/bin/uv" python find --managed-python "$version")
fi
"$python" -m venv "$root/venv"
for list in "$source/libraries.txt" "$source/requirements.txt"; do
    [[ ! -f $list ]] || "$root/venv/bin/python" -m pip install --requirement "$list"
done
"$root/venv/bin/python" -c "import matplotlib.pyplot" # lists the fonts now, and not for every hand-in
