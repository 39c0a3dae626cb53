"""A self-signed certificate for a server on loopback."""

import datetime
import ipaddress

from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec


def self_signed(folder, address="127.0.0.1"):
    """The files of a certificate that is valid for this address alone, and of its key."""
    key, now = ec.generate_private_key(ec.SECP256R1()), datetime.datetime.now(datetime.UTC)
    name, day = x509.Name.from_rfc4514_string("CN=server"), datetime.timedelta(days=1)
    builder = x509.CertificateBuilder(name, name, key.public_key(), 1, now - day, now + day)
    valid_for = x509.SubjectAlternativeName([x509.IPAddress(ipaddress.ip_address(address))])
    pem, certificate, private = serialization.Encoding.PEM, folder / "tls.pem", folder / "tls.key"
    certificate.write_bytes(builder.add_extension(valid_for, False).sign(key, hashes.SHA256()).public_bytes(pem))
    private.write_bytes(key.private_bytes(pem, serialization.PrivateFormat.PKCS8, serialization.NoEncryption()))
    return certificate, private
