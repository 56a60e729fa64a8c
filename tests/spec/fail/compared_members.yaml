inputs: {x: float32}
attrs:
  mode: enum(soft, round, float16)
  side: enum(left, right)
outputs: {y: float32}
aliases: {mode: {soft: [0, gentle]}}
body: y = x
test:
  reference: |
    y = x if mode == "sotf" else -x
#! 22: mode is never 'sotf' | did you mean 'soft'?
    y = y if mode not in ("soft", "gentle") else x
#! 35: mode is never 'gentle' | expected soft, round or float16
    y = y if 0 != mode else x
#! 14: mode is never 0 | it arrives as a string
    y = y if mode == round else x
#! 22: mode is a string | write 'round' in quotes
    y = y if arch == "ascend" else x
#! 22: arch is never 'ascend' | did you mean
    match mode:
        case "soft" | "rund":
#! 23: mode is never 'rund' | did you mean 'round'?
            y = x
    side, soft = side.upper(), "soft"
    sound = side == "LEFT", mode == soft, mode == float16, mode in "software", mode == None
  tolerance: {ulp: 1, plus: "mode == 'hard' or side == 'LEFT'"}
#! 38: mode is never 'hard'
  peers:
    numpy: x if side == "rihgt" else -x
#! 25: side is never 'rihgt' | did you mean 'right'?
  examples: [True]
