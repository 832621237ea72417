"""Opens a report in headless Chromium, runs a script in it, and prints what that says.

usage: browse.py PAGE.html SCRIPT.js
"""

import html
import re
import subprocess
import sys
import tempfile
from pathlib import Path

PRELUDE = """<pre id="said"></pre><script>
const say = (...words) => document.getElementById("said").append(words.join(" ") + "\\n");
addEventListener("error", (event) => say("script error:", event.message));
</script>"""

page, script = (Path(name).read_text() for name in sys.argv[1:])
page = page.replace("<body>", "<body>" + PRELUDE, 1)
page = page.replace("</body>", f"<script>{script}</script></body>")
with tempfile.TemporaryDirectory() as folder:
    copy = Path(folder, "page.html")
    copy.write_text(page)
    # Chromium's sandbox does not start for root, or in most containers.
    flags = ["--headless", "--no-sandbox", "--disable-background-networking", "--disable-gpu"]
    flags += [f"--user-data-dir={folder}", "--window-size=1400,1000", "--dump-dom"]
    shown = subprocess.run(["chromium", *flags, copy.as_uri()], check=True, stdout=subprocess.PIPE)
print(html.unescape(re.search(r'<pre id="said">(.*?)</pre>', shown.stdout.decode(), re.S)[1]))
