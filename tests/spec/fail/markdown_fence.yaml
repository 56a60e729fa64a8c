```yaml
#! 1: a Markdown fence | delete both
doc: Pasted.
```
