"""`audita serve`: the recorder, as a process of its own."""

import argparse
import asyncio

from audita_cert.client.credentials import Readers
from audita_cert.client.limits import Limits
from audita_cert.commands.framework.listening import listen
from audita_cert.record.signing.keys import PrivateKey, load_trust
from audita_cert.record.write.recorder import Recorder
from audita_cert.server.routes import Service
from audita_cert.server.setup import prepare
from audita_cert.server.witness_client import WitnessLink


def run(arguments: argparse.Namespace) -> int:
    key, readers = PrivateKey.load(arguments.key), Readers(arguments.readers)
    trust = load_trust(arguments.trust) if arguments.trust else None
    witnesses = [WitnessLink(url, arguments.ca) for url in arguments.witness_url]
    with (listener := listen(arguments)).socket:
        prepare(arguments.record, key, trust, len(witnesses), new=arguments.new, vault=arguments.vault)
        with Recorder(arguments.record, key, vault=arguments.vault) as recorder:
            limits = Limits(arguments.rate, arguments.waiting)
            asyncio.run(Service(recorder, key, readers, witnesses, arguments.seal_every, limits).run(listener))
    return 0
