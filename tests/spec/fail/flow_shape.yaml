outputs: {y: T[steps]}
#! 15: YAML ends an unquoted value at '[' | quote the value
