"""The gate, which rules on an action before it happens, and the certificate that nothing went round it."""

from audita_cert.gate.certifying import Escaped, conformance
from audita_cert.gate.deciding import Decision, Denied, Gate
from audita_cert.gate.proposing import Permit, act, propose
from audita_cert.gate.remote import RemoteGate
from audita_cert.gate.verifying import verify

__all__ = ["Decision", "Denied", "Escaped", "Gate", "Permit", "RemoteGate", "act", "conformance", "propose", "verify"]
