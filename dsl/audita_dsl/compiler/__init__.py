"""From syntax trees to the core registry: names, types, units and warnings."""
