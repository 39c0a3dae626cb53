"""The signers, under one name."""

from audita_cert.record.signing.agent import Agent, Signed
from audita_cert.record.signing.operator import Operator
from audita_cert.record.signing.statements import CORRECTS, Names, sign

__all__ = ["CORRECTS", "Agent", "Names", "Operator", "Signed", "sign"]
