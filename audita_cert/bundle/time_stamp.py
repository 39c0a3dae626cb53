"""An RFC 3161 time stamp: an outside authority signs that a digest existed. It is sent nothing else."""

from contextlib import closing
from pathlib import Path

from cryptography import x509
from rfc3161_client import (
    HashAlgorithm,
    TimestampRequestBuilder,
    VerificationError,
    VerifierBuilder,
    decode_timestamp_response,
)

from audita_cert.common.files import read_text
from audita_cert.common.http import Transport, Unreachable
from audita_check.errors import InputError

PATIENCE = 30
MOST_BYTES = 2**20


def time_stamp(url: str, roots: Path, data: bytes) -> bytes:
    """The authority's response, once it is verified against the root certificates in a PEM file."""
    request = TimestampRequestBuilder().data(data).hash_algorithm(HashAlgorithm.SHA256).nonce(nonce=True).build()
    verifier = VerifierBuilder.from_request(request)
    try:
        for root in x509.load_pem_x509_certificates(read_text(roots).encode()):
            verifier = verifier.add_root_certificate(root)
    except ValueError:
        raise InputError("the file has no certificate", "give the authority's root, as PEM", str(roots)) from None
    response = _ask(url, request.as_bytes())
    try:
        verifier.build().verify_message(decode_timestamp_response(response), data)
    except (ValueError, VerificationError) as error:
        help = "check that --tsa is a time-stamping authority, and that --tsa-root is its root certificate"
        raise InputError(f"the answer is not a time stamp that verifies: {error}", help, url) from None
    return response


def _ask(url: str, query: bytes) -> bytes:
    help = "check its URL, or try again later"
    try:
        with closing(Transport(url, most_bytes=MOST_BYTES)) as transport:
            answer = transport.request("POST", "", query, PATIENCE, {"Content-Type": "application/timestamp-query"})
    except Unreachable as error:
        raise InputError(f"cannot reach the time-stamping authority: {error}", help, url) from None
    if answer.status != 200:
        raise InputError(f"the time-stamping authority answered with the status {answer.status}", help, url)
    return answer.body
