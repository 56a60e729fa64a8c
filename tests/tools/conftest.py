import sys
from pathlib import Path

# benchmarks/ and tools/ are not installed.
sys.path.append(str(Path(__file__).resolve().parents[2]))
