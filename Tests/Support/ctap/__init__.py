"""The parts of software_key.py: CTAP 2.1, as far as passkeys with hmac-secret need it."""
