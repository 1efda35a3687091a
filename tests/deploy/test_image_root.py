"""The file system that docker/make-root gives the image."""

import re
import shutil

import pytest

from harness import ROOT, TICKD, run


@pytest.mark.skipif(not shutil.which("dpkg-query"), reason="the image is made on Debian")
def test_the_root_holds_every_library_that_the_program_loads(tmp_path):
    run(TICKD, tmp_path, program=ROOT / "docker/make-root")

    (loader,) = tmp_path.glob("lib*/ld-linux*")
    folders = ":".join({str(library.parent) for library in tmp_path.rglob("*.so*")})
    listing = run("--library-path", folders, "--list", tmp_path / "usr/bin/tickd", program=loader).stdout
    loaded = re.findall(r"=> (\S+)", listing)
    assert loaded and all(path.startswith(str(tmp_path)) for path in loaded), listing

    assert "\nVersion: " in (tmp_path / "var/lib/dpkg/status.d/libssl3").read_text()
    assert (tmp_path / "usr/share/doc/libssl3/copyright").is_file()
