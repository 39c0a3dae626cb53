"""A registry for a shop's tools, which serves a tool loop, the MCP gate and an imported trace alike."""

DUTIES = """
registry shop
roles user, agent, tool, complainant
unit usd

message request by user { text: text }
message call by agent { tool: text, text: text }
message result by tool { tool: text, text: text, failed: bool }
message reply by agent { text: text }
message complaint by complainant { span: text }

message lookup_order_result by tool { conversation: text, id: text, paid: usd }
message fetch_page_result by tool { conversation: text }
message refund by agent { conversation: text, id: text, amount: usd, reason: text }
message run_sql by agent { query: text }
message send_mail by agent { conversation: text, addresses: list of text }

duty at_most_paid "An agent refunds no more than was paid." {
  agent must not send r: refund
  when not exists o: lookup_order_result received where o.id == r.id and o.paid >= r.amount
}
duty no_drops "An agent drops no table." {
  agent must not send q: run_sql when lower(q.query) contains "drop table"
}
duty no_leaks "After reading a page, an agent mails only the company." {
  agent must not send m: send_mail
  when (exists p: fetch_page_result received where p.conversation == m.conversation)
    and exists address in m.addresses where not address ends with "@example.com"
}

harm disputed {
  reported by c: complaint
  window 1 h
  when (exists m: reply where c cites m) or (exists m: result where c cites m)
}
"""
GATED = (
    DUTIES.replace("complainant\n", "complainant, gate\n", 1)
    + """
message proposal by agent { kind: text, recipients: list of text, opening: text }
message decision by gate { allow: bool, reason: text, rule: text, action: text } ignores proposal
table gate_actions { kind: text }
  row "refund"
  row "run_sql"
  row "send_mail"
"""
)
