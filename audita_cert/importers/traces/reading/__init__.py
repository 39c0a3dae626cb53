"""From spans to steps: what the attributes of each convention and framework mean."""
