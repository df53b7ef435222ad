"""Pinion with a short history beside Pinion with a long one."""
