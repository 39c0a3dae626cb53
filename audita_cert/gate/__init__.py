"""The gate, which rules on an action before it happens, and the certificate that nothing went round it."""

from audita_cert.gate.agent import Permit, act, propose
from audita_cert.gate.certificate import Escaped, conformance
from audita_cert.gate.decision import Decision, Denied, Gate
from audita_cert.gate.remote import RemoteGate
from audita_cert.gate.verifier import verify

__all__ = ["Decision", "Denied", "Escaped", "Gate", "Permit", "RemoteGate", "act", "conformance", "propose", "verify"]
