special:
  - when: !keepdims
#! 11: start of a tag | write `not`
