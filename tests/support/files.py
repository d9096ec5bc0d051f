import gzip


def gzipped(data, compresslevel=9):
    """With no time in its header, so that a test's id is the same in every pytest-xdist worker."""
    return gzip.compress(data, compresslevel, mtime=0)
