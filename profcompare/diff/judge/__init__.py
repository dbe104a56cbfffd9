"""Is a difference real?"""
