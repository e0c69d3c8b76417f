"""What the words of a line tell: whether it reports an error, and gives a reason or only a verdict."""

import re

from bot.core.diagnosis.causes.traces import EXCEPTION, without_module

# Only the ends of a longer line are judged, which bounds the work for each line.
_ENDS = 400

# The patterns below match lower-case text. This one is tried first on every line, so it is plain and quick.
_TROUBLE = re.compile(
    r"err|fail|fatal|exception|panic|not|n't|no |invalid|unable|un[a-z]{2,9}(?:ed|n|le)\b|denied|refused"
    r"|missing|time[d ]*out|exceed|out of|too |bad |illegal|abort|kill|fault|forbid|violat|mismatch|corrupt"
    r"|expect|must|require|reject|expired|broken|reset|lost|dead|lock|duplicate|already|insufficient|empty"
    r"|wrong|severe|critical|differ|conflict|overflow|by zero|by 0|[a-z]-\d{4}|malformed|incompatible"
    r"|ambiguous|unbound|full"
)
_REASON = re.compile(
    r"\b(?:(?:not|n't) (?:be |been )?(?:found|exists?|defined|allowed|permitted|supported|authori[sz]ed|valid"
    r"|set|recogni[sz]ed|available|installed|present|provided|match|in|an?|true|unique|equal|enough)"
    r"|no (?:such|space|module|matching|route|rule|suitable|package|permission|data|rows?|files?)"
    r"|no \w+ (?:found|named)|(?:has|have|is|are) no|can ?not|(?:ca|could|does|did|is|wo)n['’]t|(?:could|does"
    r"|did) not|unable to|denied|refused|forbidden|rejected|invalid|illegal|malformed|corrupt(?:ed)?|missing"
    r"|mismatch(?:ed)?|incompatible|un(?:known|defined|declared|expected|recogni[sz]ed|supported"
    r"|authori[sz]ed|reachable|available|bound|resolved|terminated|matched|parseable)|timed out|timeout (?:of"
    r"|after|expired|exceeded)|exceed(?:s|ed|ing)|expired|out of (?:memory|range|bounds|space)|too (?:many"
    r"|long|large|few|old)|insufficient|violat\w+|duplicate key|already (?:exists|in use)|deadlock"
    r"|is (?:locked|empty|full|required|ambiguous)|are required|required property|syntax error|parse error"
    r"|by (?:zero|0)|overflow|broken pipe|reset by peer|segmentation fault|bad \w+|must (?:be|have|not)"
    r"|should be|expected|differs?|conflict|authentication failed|read-only|is a directory)\b"
)
_LABEL = re.compile(
    r"\b(?:error|fatal|panic|failure|exception|err!)(?: ?[\[(][\w -]{1,20}[\])]"
    r"| [a-z]{0,4}\d+(?: \(\w+\))?)?(?::|\]| in | at )|^(?:npm )?(?:error|fatal|fail(?:ed)?)\b|[a-z](?:error"
    r"|exception): |panicked at|\berror occurred|\[fail(?:ed)?\]|: failed\b|^e: |^[a-z]{2,5}-\d{4,5}: "
    r"|^msg \d+, level|^assert "
)
_FAILS = re.compile(r"\b(?:errors?|fail(?:s|ed|ure|ing)?|fatal|exception|abort(?:ed|ing)?|killed|timeout)\b")
# How Unix tools complain: "cp: ...".
_TOOL = re.compile(r"[a-z/.][\w./-]{0,60}: (?!\d+%)\S")
_OBJECT = re.compile(
    r"""(?<!\w)['"`‘“][^'"`’”]{1,200}['"`’”]|[\w.-]/[\w.-]|\w\.[a-z]{2,7}\b|\b[a-z]+_[a-z]"""
)
_TALLY = re.compile(
    r"\b(?:errors?|fail(?:ed|ures?)|warn(?:ings?)?)\s?[=:]\s?(?![45]\d\d\b)(?:\d+|none|null|false)(?:$|[,;)]"
    r"| \w+[=:])|(?<![\w/.-])(?<! of )(?:\d+|no|without) (?:errors?|failed|failures?)\b(?! to|:? [a-z]+: )"
)
_ADVICE = re.compile(
    r"(?:\[\w+\] ?|npm \w+!? |\S+:\d+: |[*-] )?(?:hint|help|note|tip|usage|notice)\b[:\]]|(?:\[\w+\] ?"
    r"|npm \w+!? |[*(-] ?)?(?:for (?:more|further|help)|to (?:see|update|debug|fix)|see |learn more|re-?run "
    r"|try |run with|you (?:might|may|can)|if (?:you|this)|please |background on this|a complete log|\[help"
    r"|is the server|compiled (?:code|sql) at|> (?:in macro|called by)|http response headers|require stack"
    r"|\[(?:sql|parameters): |in addition)"
)
_SIGN_OFF = re.compile(
    r"(?:info\W+)?(?:execution halted|node\.js v|done\b|finished|completed?\b|clean(?:ing|ed)? ?up"
    r"|shut(?:ting )?down|closing|disconnect|exiting|delet(?:ing|ed) |remov(?:ing|ed) |total time|elapsed"
    r"|ran \d+ test|bye|real\s+\d|user\s+\d|sys\s+\d|\++ |pod \S+ has phase|skipping delet"
    r"|make(?:\[\d+\])?: (?:leaving|entering))"
)
_OUTLIVED = re.compile(
    r"retrying|starting full parse|will (?:be )?retr|(?:try|trying) again in|continuing|going on|carrying on"
    r"|proceeding|ignor(?:ed|ing)\b|fall(?:ing)? ?back|skipping|non-?fatal|recovered|reconnected|succeeded"
    r"|deprecat|optional|using (?:the )?default"
)
# It follows from another error, or sends the reader to one.
_SECOND_HAND = re.compile(
    r"transaction is aborted|(?:previous|earlier|above|preceding) (?:\w+ )?errors?|errors? above"
    r"|\*\*\* \[.*\] error \d|(?:see|check|look (?:at|into)|refer to|consult) (?:the "
    r"|your )?(?:\S+ ){0,2}(?:logs?|output|above|events|errors\[)|error is not recoverable"
    r"|child returned status|error has been caught|dependent tasks will|could not compile"
)
# Their words sound like a reason.
_WRAPPER = re.compile(r"cannot execute: |not in success state")
EXIT_CODE = re.compile(
    r"command failed|non-zero exit|returned a failure|container failed|not in success state"
    r"|^systemexit: -?\d+$|(?:exit(?:ed with)?|return) ?(?:status|code)\W{0,3}-?\d"
    r"|cannot execute: .*error code"
)
_HTTP_STATUS = re.compile(
    r"\b[45]\d\d(?::[a-z]| (?:client|server) error)|(?:error|status|http)(?: code)?\W{1,3}[45]\d\d\b"
)
# A line made only of these words, numbers and a name or so says that something failed, and not why.
_VERDICT_WORDS = frozenset(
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


def _lower(text: str) -> str:
    return (text if len(text) <= 2 * _ENDS else f"{text[:_ENDS]} {text[-_ENDS:]}").lower()


def strength(text: str, level: str = "") -> int:
    """How plainly a line reports an error: 0 not at all, 4 as an exception or under a label."""
    lower = _lower(text)
    if not (level == "error" or _TROUBLE.search(lower)) or _ADVICE.match(lower):
        return 0
    is_labelled = bool(_LABEL.search(lower) or EXCEPTION.match(text))
    if level in ("info", "warning"):
        return 2 if is_labelled else int(bool(_REASON.search(lower) or _FAILS.search(lower)))
    if is_labelled or level == "error":
        return 4
    if _REASON.search(lower) or _FAILS.search(lower):
        return 3 if _TOOL.match(text) else 2
    return 0


def detail(text: str) -> int:
    """From -3 for a bare verdict, a tally or a pointer, to 3 for a reason with its object."""
    lower = _lower(without_module(text))
    if _SECOND_HAND.search(lower):
        return -2
    has_reason = bool(_REASON.search(lower)) and not _WRAPPER.search(lower)
    if not has_reason and (_TALLY.search(lower) or EXIT_CODE.search(lower)):
        return -3
    has_object = bool(_OBJECT.search(lower))
    own_words = {word for word in re.findall(r"[\w.-]+", lower) if word.strip(".").isalpha()}
    own_words = {word.strip(".") for word in own_words} - _VERDICT_WORDS
    if len(own_words) + has_object < 2 and not (has_reason and own_words - {"could", "unknown"}):
        return -3 if not (own_words or has_object) else -1
    return 2 * has_reason + has_object


def is_aside(text: str) -> bool:
    """Advice, or what a program says as it ends."""
    lower = _lower(text)
    return bool(_ADVICE.match(lower) or (_SIGN_OFF.match(lower) and not _REASON.search(lower)))


def is_outlived(text: str) -> bool:
    return bool(_OUTLIVED.search(_lower(text)))


def is_exit_code(text: str) -> bool:
    return bool(EXIT_CODE.search(_lower(text))) and detail(text) < 0


def is_http_status(text: str) -> bool:
    return bool(_HTTP_STATUS.search(_lower(text)))


def reason_at(text: str) -> int | None:
    found = _REASON.search(text.lower())
    return found.start() if found else None
