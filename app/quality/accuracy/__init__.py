"""The accuracy that people are shown: the audit's figures, and the certificate if there is one."""
