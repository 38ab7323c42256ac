"""Which samples pass a filter. It is answered from columns of the pool, never by a scan in SQL."""
