"""The phrases and stack traces in which programs report errors, and what the words of a line tell."""

import re

# How Unix tools begin a complaint: "cp: ...".
TOOL = re.compile(r"[a-z/.][\w./-]{0,60}: (?!\d+%)\S+ \S+ \S")
MESSAGE_FIELD = re.compile(r"""["'](?:\w*message|msg|error)["']: ["']\S+ """)
# A line made only of these words, numbers and a name or so says that something failed, and not why.
GENERIC_WORDS = frozenset(
    re.findall(
        r"\w+",
        """a an the this that of in on at to for with and or by due as is was has have been be not while
        during after from some one more following error errors exception exceptions failed failure
        failures fail fails fatal critical severe abort aborted aborting occurred encountered unexpected
        unknown unhandled internal something went wrong job task step stage run running command process
        script pipeline build test tests check checks query statement workload trigger pod container
        application execution executing execute calling exit exiting exited code status state final
        terminal returned return finished completed complete ended terminated stopped cancelled reached
        result results successful successfully unsuccessful details info information line attempt main
        root id message npm err summary short did could sub group runtimeerror airflowexception
        airflowfailexception runtimeexception taskdeferralerror""",
    )
)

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

# Only the ends of a longer line are examined, which bounds the work for each line.
_ENDS = 400


def _any(*patterns: str) -> re.Pattern[str]:
    return re.compile("|".join(patterns))


def _words(*patterns: str) -> re.Pattern[str]:
    return re.compile(rf"\b(?:{'|'.join(patterns)})\b")


# Says what was wrong.
REASON = _words(
    r"(?:is|are|was|were|does|did|could|can|may) ?not (?!succe|complete|finish)\w+",
    r"(?:is|are|was|does|did|could|ca|wo)n['’]t|unable to|(?:has|have|is|are) no",
    r"not (?:found|exists?|defined|allowed|permitted|supported|authori[sz]ed|valid|set|recogni[sz]ed)",
    r"not (?:available|installed|present|provided|in|an?|enough|implemented|unique)",
    r"no (?:such|space|module|matching|route|rule|suitable|package|permission|data|rows?|files?)",
    r"no (?!errors?|fail)(?:\w+ ){1,3}(?:found|named|available|given|provided|specified|left|for)",
    r"denied|refused|forbidden|rejected|expired|authentication failed|read-only|is a directory",
    r"invalid|illegal|malformed|corrupt(?:ed)?|truncated|missing|mismatch(?:ed)?|incompatible|bad \w+",
    r"un(?:known|defined|declared|expected|recogni[sz]ed|supported|authori[sz]ed|reachable|available)",
    r"un(?:bound|resolved|terminated|matched|parse?able|satisfiable)",
    r"timed out|timeout (?:of|after|expired|exceeded)|broken pipe|reset by peer|deadlock",
    r"exceed(?:s|ed|ing)|out of (?:memory|range|bounds|space)|too (?:many|long|large|few|old)|insufficient",
    r"violat\w+|duplicate key|already (?:exists|in use)|conflict|differs?",
    r"is (?:locked|empty|full|required|ambiguous)|are required|required property",
    r"syntax error|parse error|by (?:zero|0)|overflow|segmentation fault",
    r"must (?:be|have|not)|should (?:be|have|not)|expected",
)
# Marks a line as an error.
LABEL = _any(
    r"\b(?:error|fatal|panic|failure|exception)(?: ?[\[(][\w -]{1,20}[\])])?(?::|\]| in | at )",
    r"\berror [a-z]{0,4}\d+\b|[a-z](?:error|exception): |panicked at|\berror occurred",
    r"^(?:npm )?(?:error|err!|fatal|fail(?:ed)?\b)|\[fail(?:ed)?\]|(?:: |\] )fail(?:ed)?$",
    # Those of apt, Oracle, SQL Server and pytest.
    r"^e: |^[a-z]{2,5}-\d{4,5}: |^msg \d+, level|^assert ",
)
FAILS = _words(r"errors?|fail(?:s|ed|ure|ing)?|fatal|exception|abort(?:ed|ing)?|killed|timeout")
# A place in a program or a file of data.
PLACE = _any(r"^\S{1,200}\.\w{1,5}:\d+:|^\S{1,60}: \S{1,200}:\d+: ", r" at \S+ line \d+\.$")
# A quoted value, a path, or a name in code.
OBJECT = _any(r"""(?<!\w)['"`‘“][^'"`’”]{1,200}['"`’”]""", r"[\w.-]/[\w.-]|\w\.[a-z]{2,7}\b|\b[a-z]+_[a-z]")
TALLY = _any(
    r"""\b(?:errors?|fail(?:ed|ures?))["']?\s?[=:]\s?(?![45]\d\d\b)"""
    r"""(?:\d+|none|null|\[\])(?:$|[,;)]| \w+[=:])""",
    r"(?<![\w/.-])(?<! of )(?:\d+|no|without) (?:errors?|failed|failures?)\b(?! to|:? [a-z]+: )",
)

_ADVICE = _any(
    r"(?:hint|help|note|tip|usage|notice)[:\]]|help \d",
    r"for (?:more|further|help)|to (?:see|update|debug|fix)|see |learn more|re-?run |try |run with",
    r"you (?:might|may|can)|if (?:you|this)|please |is the server|in addition",
    r"background on this|a complete log|compiled (?:code|sql) at|> (?:in macro|called by)",
    r"http response headers|require stack|(?:sql|parameters): ",
)
ADVICE = re.compile(rf"(?:\[\w+\] |npm \w+!? |\S+:\d+: |[*-] )?[\[(]?(?:{_ADVICE.pattern})")
# What a program says as it ends, and a shell's echo of its commands.
SIGN_OFF = _any(
    r"(?:(?:all|job|script|run|task|process) )?(?:done\b|finished|ended\b|completed?\b|exiting)",
    r"clean(?:ing|ed)? ?up|shut(?:ting )?down|closing|disconnect|(?:delet|remov)(?:ing|ed) |bye",
    r"total time|elapsed|# duration|ran \d+ test|(?:real|user|sys)\s+\d|\++ ",
    r"execution halted|node\.js v|make(?:\[\d+\])?: (?:leaving|entering)",
)
# The program went on after this error.
OUTLIVED = _any(
    r"retrying|will (?:be )?retr|(?:try|trying) again in|recovered|reconnected|succeeded$",
    r"continuing|going on|carrying on|proceeding|ignor(?:ed|ing)\b|skipping|non-?fatal",
    r"fall(?:ing)? ?back|using (?:the )?default|starting full parse|deprecat",
)
# It follows from another error, or sends the reader to one.
SECOND_HAND = _any(
    r"(?:previous|earlier|above|preceding) (?:\w+ )?errors?|errors? above|to rerun pass",
    r"(?:see|check|look at|look into|refer to) (?:\S+ ){0,3}(?:logs?|output|above|events|errors\[)",
    r"transaction is aborted|error is not recoverable|child returned status|could not compile",
    r"\*\*\* \[.*\] error \d|error has been caught|dependent tasks will",
)
# Says only that another program failed. The command that it quotes may have any words.
COMMAND_FAILED = _any(r"^calledprocesserror: command|cannot execute: .*error code|not in success state")
EXIT_CODE = _any(
    COMMAND_FAILED.pattern,
    r"command failed|non-zero exit|returned a failure|container failed|^systemexit: -?\d+$",
    r"(?:exit(?:ed with)?|return) ?(?:status|code)\W{0,3}-?\d",
)
HTTP_STATUS = _any(
    r"\b[45]\d\d(?::[a-z]| (?:client|server) error)",
    r"(?:error|status|http)(?: code)?\W{1,3}[45]\d\d\b",
)


def without_module(text: str) -> str:
    """`java.io.IOException: full` becomes `IOException: full`."""
    return _MODULE.sub("", text)


def _lower(text: str) -> str:
    return (text if len(text) <= 2 * _ENDS else f"{text[:_ENDS]} {text[-_ENDS:]}").lower()


def strength(text: str, level: str = "") -> int:
    """How plainly a line reports an error: 0 not at all, 4 as an exception or under a label."""
    lower = _lower(text)
    if ADVICE.match(lower):
        return 0
    is_labelled = bool(LABEL.search(lower) or EXCEPTION.match(text))
    sounds_bad = bool(REASON.search(lower) or FAILS.search(lower))
    if level in ("info", "warning"):
        return 2 if is_labelled else int(sounds_bad)
    if is_labelled or level == "error":
        return 4
    if PLACE.search(lower) or MESSAGE_FIELD.match(lower):
        return 3
    return 2 * sounds_bad + bool(TOOL.match(text))


def detail(text: str) -> int:
    """From -3 for a bare “it failed”, a tally or a pointer, to 3 for a reason with its object."""
    lower = _lower(without_module(text))
    if SECOND_HAND.search(lower):
        return -2
    has_reason = bool(REASON.search(lower)) and not COMMAND_FAILED.search(lower)
    if not has_reason and (TALLY.search(lower) or EXIT_CODE.search(lower)):
        return -3
    has_object = bool(OBJECT.search(lower))
    own_words = {word for word in re.findall(r"[\w.-]+", lower) if word.strip(".").isalpha()}
    own_words = {word.strip(".") for word in own_words} - GENERIC_WORDS
    if len(own_words) + has_object < 2 and not (has_reason and own_words - {"could", "unknown"}):
        return -3 if not (own_words or has_object) else -1
    return 2 * has_reason + has_object


def is_aside(text: str) -> bool:
    """Advice, or what a program says as it ends."""
    lower = _lower(text)
    return bool(ADVICE.match(lower) or (SIGN_OFF.match(lower) and not REASON.search(lower)))


def is_outlived(text: str) -> bool:
    return bool(OUTLIVED.search(_lower(text))) and not EXCEPTION.match(text)


def is_exit_code(text: str) -> bool:
    return bool(EXIT_CODE.search(_lower(text))) and detail(text) < 0


def is_http_status(text: str) -> bool:
    return bool(HTTP_STATUS.search(_lower(text)))


def reason_at(text: str) -> int | None:
    found = REASON.search(text.lower())
    return found.start() if found else None


def says_failed(text: str) -> bool:
    return "fail" in _lower(text)
