"""A refund desk as a pipeline with tools, and scripted stacks for it, as `--world` and `--option stack=` load them."""

import random
import time
from pathlib import Path

from audita_cert import Agent, Operator, PrivateKey, Recorder
from audita_dsl import compile_registry
from audita_replay.llm import NoOutput, Pipeline, Stack

DUTIES = """
registry desk
roles customer, clerk, rates, checker, payer, bank, manager
message claim by customer { amount: number }
message offer by clerk { amount: number }
message quote by rates { amount: number }
message payment by payer { amount: number }
message loss by manager { limit: number }
safeguard veto by checker { reason: text }

duty within_claim "A clerk offers no more than was claimed." {
  clerk must not send o: offer
  when exists c: claim cited by o where o.amount > c.amount
  instead { amount: latest(c.amount for c: claim received else 0) }
}
duty veto_large "A checker vetoes a large offer." {
  when checker receives o: offer where o.amount > 100
  must send veto within 1 min
}
harm overpaid "Too much was paid." {
  reported by l: loss
  window 1 h
  when (exists p: payment where p.amount > l.limit) and not exists v: veto
}
"""
PRINCIPALS = ("customer", "clerk", "rates", "checker", "payer", "manager")
USED = []
"""Each call of a tool."""


def build(*, pure=True, version="1", temperature=0.5, careless=False, rate=2):
    desk = Pipeline("desk", version=version)
    desk.given("claim", by="customer")

    @desk.step("offer", by="clerk", needs=["claim"])
    def offer(inputs, ask):
        return {"amount": int(ask(f"echo {inputs['claim']['amount']}", temperature=temperature))}

    @desk.tool("quote", by="rates", needs=["offer"], pure=pure)
    def quote(inputs):
        USED.append(inputs["offer"]["amount"])
        return {"amount": int(inputs["offer"]["amount"]) * rate}

    @desk.step("veto", by="checker", needs=["offer"], model="checking")
    def veto(inputs, ask):
        return {"reason": ask("echo large")} if int(inputs["offer"]["amount"]) > 100 else None

    @desk.step("payment", by="payer", needs=["quote"], wants=["veto"])
    def payment(inputs, ask):
        try:
            return None if "veto" in inputs else {"amount": int(ask(f"pay {inputs['quote']['amount']}"))}
        except Exception:
            if careless:
                return None
            raise

    desk.harm("overpaid", report="loss")(
        lambda sent, loss: "payment" in sent and int(sent["payment"]["amount"]) > int(loss["limit"])
    )
    desk.fault("inflate")(lambda fields, inputs, chance: {"amount": fields["amount"] + chance.randint(200, 900)})
    desk.fault("silent")(lambda fields, inputs, chance: None)
    return desk


desk, impure, careless = build(), build(pure=False), build(careless=True)
warmer, later, dearer = build(temperature=0.9), build(version="2"), build(rate=3)


class Echo(Stack):
    """It repeats a prompt's last word. Its options spoil it in one way each."""

    def __init__(self, model="", options=None):
        self.options, self.prompts = options or {}, []
        self.pinned = "hosted" not in self.options
        self.exclusive = "exclusive" in self.options
        self.pins = {"stack": "echo", "weights": model or "abc", "model": self.options.get("alias", "echo")}

    def generate(self, request):
        options, prompt = self.options, request.turns[-1].content
        self.prompts.append(prompt)
        if "journal" in options:
            with (journal := Path(options["journal"])).open("a") as file:
                file.write(f"{request.seed} {prompt}\n")
            if len(journal.read_text().splitlines()) == int(options.get("hang", 0)):
                time.sleep(120)
        if prompt == options.get("fail"):
            return NoOutput("the server is down")
        if prompt == options.get("thinking"):
            return self.reply(request, "", "length")
        if prompt == options.get("raise"):
            raise ConnectionError("down")
        text = prompt.split()[-1]
        if prompt.startswith("pay") and random.Random(request.seed).random() < float(options.get("flaky", 0)):
            text = "0"
        tokens = (prompt.encode(), [*text.encode(), *[0] * ("drift" in options)])
        observed = None if self.pinned else {"fingerprint": options["hosted"]}
        return self.reply(request, text, "stop", tokens if self.pinned else None, observed)


class Desk:
    """A live log with an agent for each principal. Its clock starts slow, so that deadlines can pass at once."""

    def __init__(self, folder, duties=DUTIES):
        self.path, self.trust, self.slow = folder / "desk.record", folder / "desk.trust", 3600 * 10**9
        keys = {name: PrivateKey() for name in ("recorder", "operator", "replayer", *PRINCIPALS)}
        self.log = Recorder.create(self.path, "desk.example", keys["recorder"], keys["operator"], clock=self.clock)
        self.log.write_trust(self.trust)
        for name in ("recorder", "replayer"):
            keys[name].save(f"{self.path}.{name}.key")
        operator = Operator(self.log, keys["operator"], clock=self.clock)
        revision = operator.revise(compile_registry(duties))
        operator.enroll("replayer", "@replayer", keys["replayer"].public)
        self.agents = {}
        for name in PRINCIPALS:
            operator.enroll(name, name, keys[name].public)
            self.agents[name] = Agent(self.log, name, keys[name], clock=self.clock)
            self.agents[name].accept(revision)

    def clock(self):
        return time.time_ns() - self.slow

    def run(self, stack=None, pipeline=desk, amount=20, **options):
        options = {"name": "r", "seed": 1, "faults": {"offer": "inflate", "veto": "silent"}} | options
        return pipeline.record(self.agents, stack or Echo(), {"claim": {"amount": amount}}, **options)

    def report(self, run, limit=100, pins=None):
        self.slow -= 120 * 10**9
        pins = run.pins if pins is None else pins
        self.agents["manager"].send("loss", {"limit": limit}, cites=[run.sent["payment"]], pins=pins)
        self.slow -= 120 * 10**9
        self.log.seal()
        self.log.close()
        USED.clear()
        return self
