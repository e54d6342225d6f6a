"""Results' figures, captions and tables on the pages of a two-column article."""

import re
import subprocess

PREAMBLE = r"\documentclass[twocolumn]{article} \usepackage{graphicx, booktabs}"


def compile_page(pdflatex, folder, names):
    """LaTeX's errors, if it has any."""
    parts = [PREAMBLE, r"\begin{document} \listoffigures"]
    for name in names:
        caption = rf"\input{{{name}.caption.tex}}"
        parts.append(rf"\begin{{figure*}} \includegraphics{{{name}.pdf}} {caption} \end{{figure*}}")
        if (folder / f"{name}.tex").is_file():
            parts.append(rf"\begin{{table*}} {caption} \input{{{name}.tex}} \end{{table*}}")
        parts.append(r"\clearpage")
    (folder / "page.tex").write_text("\n".join([*parts, r"\end{document}"]))
    command = [pdflatex, "-interaction=nonstopmode", "-halt-on-error", "-no-shell-escape", "page"]
    ran = subprocess.run(command, cwd=folder, capture_output=True, text=True, errors="replace")
    return "\n".join(re.findall(r"(?ms)^!.*", ran.stdout)) if ran.returncode else ""
