"""The shapes of stack traces: Python's chains and groups, the JVM's, and those of Node, Go, R and others."""

import re

TRACEBACK = "Traceback (most recent call last)"
# Python prints the root first, and this line before each exception that it led to.
LEADS_TO = re.compile(r"The above exception was the direct cause|During handling of the above exception")
# The others print the root last.
CAUSED_BY = re.compile(
    r"Caused by(?: error(?: in .{0,200})?)?:\s*|\[cause\]: |---> (?=[\w.]+Exception)|: (?=\w+\.\w+\.)"
)
GROUP_MEMBER = re.compile(r"\+-(?:\+-)?-+ (?:\d+|\.\.\.) -+$")
SUPPRESSED = "Suppressed: "
PYTHON_FRAME = re.compile(r'(?:> )?File ".*", line \d+')

FRAME = re.compile(
    r"at (?:[\w$.<>/\[\]` -]{1,300} ?\(.*|\S+:\d+(?::\d+)?(?: \{)?$)|\.\.\. \d+ (?:more|common frames|lines)"
    r"|from \S+:\d+:in |goroutine \d+ \[|\S+\.go:\d+(?: \+0x\w+)?$|[\w./*()-]{1,200}\.\w+\([\w{}, .?]*\)$"
    r"|\d+\. +(?:[│├└]|[\w.]+::)|\d+: +(?:0x[\da-f]+|\w+::)|#\d+ +\S|Calls: |(?i:(?:stack |driver )?(?:back"
    r"|stack ?)trace):?$|Cell In ?\[|File \S+:\d+, in |-*> +\d+ |\d* *\|(?!.*\|$)|│.*│$|[│└] "
    r"|\[Previous line repeated|[\W_]*$|(?:throw |raise |Error\.captureStackTrace)|node:\S+:\d+$|(?:errno"
    r"|code|syscall): \S+$"
)

_TYPE_NAME = r"(?:[\w$<>]{1,60}(?:\.|::)){0,12}"
# What follows the frames of a Python traceback. The class may have any name.
RAISED = re.compile(rf"{_TYPE_NAME}(?:_?[A-Z]\w*|\w*error|timeout)(?::(?: |$)|$)")
# An exception that can be told by its name alone.
EXCEPTION = re.compile(
    rf'(?:Exception in thread ".{{0,100}}?" |Uncaught |Unhandled exception\. )?{_TYPE_NAME}'
    r"(?:[A-Z_][\w$]{0,80})?(?:Error|Exception|Fault|Throwable)s?(?: \[\w+\])?(?::(?: |$)|$)"
)
_MODULE = re.compile(
    r'^(?:Exception in thread ".{0,100}?" )?(?:[\w$<>]{1,60}\.){0,12}(?=_?[A-Z][\w$]*(?::|$))'
)


def without_module(text: str) -> str:
    """`java.io.IOException: full` becomes `IOException: full`."""
    return _MODULE.sub("", text)
