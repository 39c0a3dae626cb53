"""Packs a certificate, and what a court needs beside it, into one file (spec/case.md)."""
