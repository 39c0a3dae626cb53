"""Makes a certificate in today's format from the evidence in an old one."""
