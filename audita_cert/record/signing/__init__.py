"""All that an agent needs: keys, signers, and what they exchange with a recorder."""
