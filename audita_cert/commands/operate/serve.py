"""`audita serve`: the recorder, as a process of its own."""

import argparse
import asyncio

from audita_cert.adapters.otlp import PATH, Intake, read_token
from audita_cert.client.credentials import Readers
from audita_cert.client.limits import Limits
from audita_cert.commands.framework.listening import listen
from audita_cert.record.signing.keys import PrivateKey
from audita_cert.record.write.recorder import Recorder
from audita_cert.server.routes import Service
from audita_cert.server.setup import prepare
from audita_cert.server.witness_client import WitnessLink
from audita_check.errors import InputError
from audita_check.files import load_trust


def run(arguments: argparse.Namespace) -> int:
    key, readers = PrivateKey.load(arguments.key), Readers(arguments.readers)
    trust = load_trust(arguments.trust) if arguments.trust else None
    witnesses = [WitnessLink(url, arguments.ca) for url in arguments.witness_url]
    if bool(arguments.otlp_key) != bool(arguments.otlp_token_file):
        raise InputError("spans need a key to sign them, and a token", "give both --otlp-key and --otlp-token-file")
    spans = (PrivateKey.load(arguments.otlp_key), read_token(arguments.otlp_token_file)) if arguments.otlp_key else None
    with (listener := listen(arguments)).socket:
        prepare(arguments.record, key, trust, len(witnesses), new=arguments.new, vault=arguments.vault)
        with Recorder(arguments.record, key, vault=arguments.vault) as recorder:
            limits = Limits(arguments.rate, arguments.waiting)
            service = Service(recorder, key, readers, witnesses, arguments.seal_every, limits)
            asyncio.run(service.run(listener, {PATH: Intake(service, *spans).take} if spans else {}))
    return 0
