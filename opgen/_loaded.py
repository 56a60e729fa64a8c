"""The parent package of the ops that `opgen.load` has built.

It finds them in the cache, so that another process can unpickle one.
"""

from opgen.build.cache import Cache

__path__ = [str(Cache().loaded)]
