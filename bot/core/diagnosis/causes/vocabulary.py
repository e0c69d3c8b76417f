"""The phrases in which programs report errors. All match lower-case text, and none is tied to one log."""

import re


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
# How Unix tools begin a complaint: "cp: ...".
TOOL = re.compile(r"[a-z/.][\w./-]{0,60}: (?!\d+%)\S+ \S+ \S")
# A place in a program or a file of data.
PLACE = _any(r"^\S{1,200}\.\w{1,5}:\d+:|^\S{1,60}: \S{1,200}:\d+: ", r" at \S+ line \d+\.$")
MESSAGE_FIELD = re.compile(r"""["'](?:\w*message|msg|error)["']: ["']\S+ """)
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
# A line made only of these words, numbers and a name or so says that something failed, and not why.
VERDICT_WORDS = frozenset(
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
