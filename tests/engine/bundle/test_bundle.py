"""`audita bundle` and the checker's reading of a case, with OpenSSL as the time-stamping authority."""

import hashlib
import io
import json
import shutil
import subprocess
import threading
import zipfile
from dataclasses import replace
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from audita_cert import PrivateKey, Record, audit, write_certificate
from audita_cert.bundle.pack import zipped
from audita_cert.cli import main as audita
from audita_cert.record.signing.keys import sign_checkpoint, trust_text, witness_key
from audita_cert.report.desk import File, show
from audita_check import InputError, case
from audita_check.cli import main as audita_check
from audita_check.encoding import b64
from audita_check.output.keys import fingerprint
from audita_check.reading import read
from tests.checker.site import Site, ns

NAME, STATEMENT = "Example Audits Ltd, M\u00fcnchen", "I audited the record.\n\n\tI withheld nothing.\n"


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    """A log with a checkpoint that was cosigned before the harm, and that grew after it was audited."""
    site = Site(folder := tmp_path_factory.mktemp("site")).seal(50)
    witness, second = witness_key("notary", (key := PrivateKey()).public), ns(51) // 10**9
    with Record(site.path) as record:
        signed = key.sign(f"cosignature/v1\ntime {second}\n{record.checkpoint.partition(chr(10) * 2)[0]}\n".encode())
        early = f"{record.checkpoint}\u2014 notary {b64(witness.id + second.to_bytes(8) + signed)}\n"
    (folder / "early").write_bytes(early.replace("\n", "\r\n").encode())
    write_certificate(folder / "cert", audit(site.moving().person().contact().path))
    for time in range(200, 260):
        site.seal(time)
    site.keys, site.auditor, site.folder = replace(site.trust, witnesses=(witness,)), PrivateKey(), folder
    (folder / "trust").write_text(trust_text(site.keys))
    site.auditor.save(folder / "key")
    (folder / "statement").write_text(STATEMENT, encoding="utf-16")
    return site


def bundle(site, out, *more, certificate="cert"):
    return audita(
        [*map(str, ["bundle", site.folder / certificate, "--trust", site.folder / "trust", "--out", out, *more])]
    )


def everything(site):
    declared = ["--key", site.folder / "key", "--name", NAME, "--statement", site.folder / "statement"]
    return [*declared, "--record", site.path, "--checkpoint", site.folder / "early"]


@pytest.fixture(scope="module")
def packed(site):
    assert bundle(site, site.folder / "case.zip", *everything(site)) == 0
    return (site.folder / "case.zip").read_bytes()


def resummed(files):
    rest = {name: data for name, data in files.items() if name not in (case.SUMS, case.TIME_STAMP)}
    return files | {case.SUMS: case.sums(rest).encode()}


def test_a_case_gives_its_certificates_verdict_and_says_what_came_with_it(site, packed, capsys):
    verdict = read(packed, [site.keys]).verdict
    extra = verdict.pop("case")
    assert verdict == read((site.folder / "cert").read_bytes(), [site.keys]).verdict
    assert (extra["declaration"]["name"], extra["same_keys"], extra["time_stamp"]) == (NAME, True, None)
    assert extra["declaration"]["statement"] == STATEMENT.expandtabs().strip()
    assert [(each["later"], each["duties_before_harm"]) for each in extra["checkpoints"]] == [(True, None), (False, 53)]
    assert audita_check([str(site.folder / "case.zip"), "--trust", str(site.folder / "trust")]) == 0
    said = capsys.readouterr().out
    assert fingerprint(site.auditor.public) in said and "sealed 53 s or more before the harm" in said


def test_the_same_files_give_the_same_case_and_none_is_replaced(site, packed, tmp_path):
    assert bundle(site, tmp_path / "again.zip", *everything(site)) == 0
    assert bundle(site, tmp_path / "again.zip") == 2
    assert (tmp_path / "again.zip").read_bytes() == packed


def test_the_enclosed_trust_file_is_never_trusted(site, packed, tmp_path):
    with pytest.raises(InputError, match="the copy inside it shows nothing"):
        read(packed, [])
    (tmp_path / "copy").write_bytes(case.unpack(packed)[case.TRUST_COPY])
    assert audita_check([str(site.folder / "case.zip"), "--trust", str(tmp_path / "copy")]) == 2
    files = {name: data for name, data in case.unpack(packed).items() if name != case.DECLARATION}
    files[case.TRUST_COPY] = unmarked = files[case.TRUST_COPY].removeprefix(case.COPY_MARK)
    assert read(zipped(resummed(files)), [site.keys]).verdict["rule"] == "Z5"
    (tmp_path / case.TRUST_COPY).write_bytes(unmarked)
    assert audita_check([str(site.folder / "cert"), "--trust", str(tmp_path / case.TRUST_COPY)]) == 2
    shown = show([File("certificate.json", files[case.CERTIFICATE]), File(case.TRUST_COPY, unmarked)])
    assert shown.verdicts == [None] and "copy of a trust file, which shows nothing" in shown.html
    assert read(packed, [Site(tmp_path).trust]).verdict["rule"] == "T5"
    assert read(packed, [site.trust]).verdict["case"]["same_keys"] is False


@pytest.mark.parametrize("command", ["verify", "merge", "fetch"])
def test_no_command_on_a_record_takes_the_enclosed_trust_file(site, tmp_path, capsys, command):
    (copy := tmp_path / case.TRUST_COPY).write_text(trust_text(site.trust))
    more = {"merge": [shutil.copy(site.path, tmp_path / "other")], "fetch": ["--out", tmp_path / "fetched"]}
    assert audita([*map(str, [command, site.path, *more.get(command, ()), "--trust", copy])]) == 2
    assert "the auditor's copy of a trust file" in capsys.readouterr().err


@pytest.mark.parametrize("name", [name for name in case.NAMES if name not in (case.SUMS, case.TIME_STAMP)])
def test_a_change_to_any_file_is_refused_even_if_the_sums_are_mended(site, packed, name):
    files = dict(case.unpack(packed))
    files[name] = files[name].replace(b"nothing", b"a thing") if name == case.DECLARATION else files[name] + b"\n"
    assert read(zipped(files), [site.keys]).verdict["rule"] == "Z2"
    assert read(zipped(resummed(files)), [site.keys]).verdict["rule"] == ("T3" if name == case.DECLARATION else "Z3")


def test_nothing_vouches_for_a_time_stamp_that_anybody_could_have_written(site, packed):
    files = case.unpack(packed)
    data = zipped(files | {case.TIME_STAMP: hashlib.sha256(files[case.SUMS]).digest()})
    shown = show([File("case.zip", data), File("keys", (site.folder / "trust").read_bytes())])
    assert shown.verdicts[0]["case"]["time_stamp"] == "unverified"
    assert "NOT VERIFIED here, and anyone could have made it" in shown.html and "time stamp" not in shown.reports[0]


def test_a_case_stripped_of_its_declaration_says_so(site, packed, tmp_path, capsys):
    files = {name: data for name, data in case.unpack(packed).items() if name != case.DECLARATION}
    (tmp_path / "case").write_bytes(zipped(resummed(files)))
    assert audita_check([str(tmp_path / "case"), "--trust", str(site.folder / "trust")]) == 0
    assert "Nobody has signed a declaration" in capsys.readouterr().out


def test_a_checkpoint_of_another_history_is_refused_by_both_sides(site, packed, tmp_path):
    files = {name: data for name, data in case.unpack(packed).items() if name != case.DECLARATION}
    later = json.loads(files[case.CHECKPOINTS])[0]
    origin, size, *_ = later["checkpoint"].split("\n")
    later["checkpoint"] = sign_checkpoint(origin, int(size), bytes(32), site.recorder_key)
    files[case.CHECKPOINTS] = json.dumps([later]).encode()
    assert read(zipped(resummed(files)), [site.keys]).verdict["rule"] == "T7"
    (tmp_path / "forked").write_bytes(later["checkpoint"].encode())
    assert bundle(site, tmp_path / "out", "--record", site.path, "--checkpoint", tmp_path / "forked") == 2
    assert not (tmp_path / "out").exists()


def test_a_later_checkpoint_shows_that_two_certificates_have_one_history(site, packed, tmp_path, capsys):
    site.send(1000, "scanner", "contact", "second", zone="A")
    write_certificate(tmp_path / "later", audit(site.seal(1020).path, incident="second"))
    assert bundle(site, tmp_path / "case", "--record", site.path) == 0
    relations = []
    for first in (site.folder / "cert", tmp_path / "case"):
        capsys.readouterr()
        audita_check([*map(str, [first, tmp_path / "later", "--trust", site.folder / "trust", "--json"])])
        relations.append(json.loads(capsys.readouterr().out)["pairs"][0]["history"]["relation"])
    assert relations == ["unknown", "one"]


def test_odd_zip_files(site, packed, monkeypatch):
    files = case.unpack(packed)
    assert read(zipped(resummed(files | {"../verdict.html": b""})), [site.keys]).verdict["rule"] == "Z1"
    twice = io.BytesIO(packed)
    with zipfile.ZipFile(twice, "a") as archive, pytest.warns(UserWarning, match="Duplicate"):
        archive.writestr(case.CERTIFICATE, files[case.CERTIFICATE])
    assert read(twice.getvalue(), [site.keys]).verdict["rule"] == "Z1"
    for data, words in (
        (packed[:-40], "damaged"),
        (zipped(resummed(files | {case.DECLARATION: b"audita-declaration/9\n"})), "does not read"),
        (packed[:2000] + bytes(50) + packed[2050:], "damaged"),
        (zipped({f"case/{name}": data for name, data in files.items()}), "not a case"),
    ):
        with pytest.raises(InputError, match=words):
            read(data, [site.keys])
    monkeypatch.setattr(case, "MAX_FILE_BYTES", len(packed))
    with pytest.raises(InputError, match="holds more than"):
        read(packed, [site.keys])


@pytest.mark.parametrize("flags", [("--name", NAME), ("--tsa-root", "root.pem"), ("--checkpoint", "early")], ids=str)
def test_half_an_option_is_refused(site, tmp_path, flags):
    assert (bundle(site, tmp_path / "out", *flags), list(tmp_path.iterdir())) == (2, [])


CONFIGURATION = """
[tsa]
default_tsa = own
[own]
serial = serial
signer_cert = signer.pem
signer_key = signer.key
signer_digest = sha256
default_policy = 1.2.3.4
digests = sha256
ess_cert_id_alg = sha256
[signer]
extendedKeyUsage = critical, timeStamping
keyUsage = critical, digitalSignature
"""


@pytest.fixture(scope="module")
def authority(tmp_path_factory):
    if not shutil.which("openssl"):
        pytest.skip("it needs `openssl` on the PATH")
    folder = tmp_path_factory.mktemp("authority")

    def openssl(line, cwd=folder):
        return subprocess.run(["openssl", *line.split()], cwd=cwd, capture_output=True, check=True).stdout

    (folder / "tsa.cnf").write_text(CONFIGURATION)
    (folder / "serial").write_text("01\n")
    new = "req -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes"
    for name in ("root", "stranger"):
        openssl(f"{new} -x509 -subj /CN={name} -keyout {name}.key -out {name}.pem")
    openssl(f"{new} -subj /CN=signer -keyout signer.key -out signer.csr")
    openssl("x509 -req -in signer.csr -CA root.pem -CAkey root.key -extfile tsa.cnf -extensions signer -out signer.pem")

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            (folder / "query").write_bytes(self.rfile.read(int(self.headers["Content-Length"])))
            if self.path != "/again":
                openssl("ts -reply -config tsa.cnf -queryfile query -out reply")
            self.send_response(200)
            self.end_headers()
            self.wfile.write(b"<html>" if self.path == "/page" else (folder / "reply").read_bytes())

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}", folder, openssl
        server.shutdown()


def test_openssl_verifies_the_time_stamp_by_the_command_in_the_case(site, authority, tmp_path):
    url, folder, openssl = authority
    assert bundle(site, tmp_path / "case.zip", "--tsa", url, "--tsa-root", folder / "root.pem") == 0
    data = (tmp_path / "case.zip").read_bytes()
    assert read(data, [site.keys]).verdict["case"]["time_stamp"] == "unverified"
    shutil.unpack_archive(tmp_path / "case.zip", tmp_path)
    shutil.copy(folder / "root.pem", tmp_path / "AUTHORITY.pem")
    [verify] = [line for line in (tmp_path / "README.txt").read_text().splitlines() if "ts -verify" in line]
    assert b"Verification: OK" in openssl(verify.replace("openssl", ""), tmp_path)
    subprocess.run(["sha256sum", "-c", case.SUMS], cwd=tmp_path, check=True, capture_output=True)
    query = (folder / "query").read_bytes()
    assert len(query) < 100 and hashlib.sha256((tmp_path / case.SUMS).read_bytes()).digest() in query
    edited = resummed(case.unpack(data) | {case.REPORT: b"<h1>Nobody is culpable</h1>"})
    assert read(zipped(edited), [site.keys]).verdict["reason"].endswith("is no time stamp of these files")


def test_an_answer_that_does_not_verify_gives_no_case(site, authority, tmp_path, capsys):
    url, folder, _ = authority
    for path, root in (("/", "stranger.pem"), ("/again", "root.pem"), ("/page", "root.pem")):
        assert bundle(site, tmp_path / "case.zip", "--tsa", url + path, "--tsa-root", folder / root) == 2
        assert "not a time stamp that verifies" in capsys.readouterr().err
    assert list(tmp_path.iterdir()) == []
