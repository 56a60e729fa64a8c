doc: Nothing else.
#! 1: a spec needs `body`
#! 1: a spec needs `outputs`
#! 1: a spec needs `test`
