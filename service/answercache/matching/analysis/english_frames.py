"""The parts of an English question that do not change its answer, and the kind of answer that it asks for."""

import re

from answercache.matching.analysis.rewriting import Rules, spell_out
from answercache.matching.analysis.tokens import Token

HOW_TO, CAN_I, MUST_I, SHOULD_I = "how_to", "can_i", "must_i", "should_i"

_MARK = r"[.,;:!?\n—…-]+ "
_START = r"(?:^|(?<=[.,;:!?\n—…] ))"
_END = rf"(?={_MARK}|$)"
_AUXILIARY = "(?:am|is|are|was|were|do|does|did|can|could|will|would|shall|should|may|might|must|have|has|had)"
_WH = "(?:how|what|which|who|whom|whose|when|where|why)"
_OPENER = rf"(?={_MARK}|(?:{_WH}|{_AUXILIARY}|i|my|please|just|quick|tell) )"
_SOMEONE = "(?:you|someone|anyone|somebody|anybody) "
_WOULD_YOU = rf"(?:(?:can|could|would|will) {_SOMEONE}(?:mind |be able to |be so kind as to )?)"
_I_WANT = "(?:(?:i|we) (?:would like|would love|want|wanted|need|am trying|are trying|am looking|wish) to )"
_ME = "(?:(?:to )?(?:me|us) )?"
_TELL_ME = (
    rf"(?:{_WOULD_YOU}?(?:(?:tell|telling|show|showing|teach|remind) (?:me|us) |let (?:me|us) know "
    rf"|help (?:me|us) (?:understand|figure out|find out) "
    rf"|(?:explain|explaining|clarify|advise|describe) {_ME}(?:on )?)"
    rf"|(?:do|does|would) {_SOMEONE}(?:happen to )?know |{_I_WANT}(?:know|ask|understand|find out|learn) "
    r"|(?:i (?:am|was) )?(?:wondering|curious) (?:as to |about )?|i wonder |(?:may|can|could) i (?:ask|know) "
    r"|(?:do you have )?any idea |anyone know )"
)
_WAY = "(?:steps|ways?|process|procedure|method|instructions)"
_DO_THAT = "(?:(?:do|go about|go about doing) (?:that|this|it|so) )?"

COURTESY = Rules(
    (
        rf"{_START}(?:(?:hi|hello|hey|hiya|greetings|dear|good (?:morning|afternoon|evening|day)) "
        rf"(?:(?:there|all|everyone|folks|guys|sir|madam|hr|it|support|payroll|team|assistant) )*{_OPENER}"
        rf"(?:{_MARK})*)",
        "",
    ),
    (
        rf"{_START}(?:(?:ok|okay|so|um|well|also|btw|excuse me|pardon me|out of curiosity|by the way|if possible"
        r"|(?:i am )?(?:sorry|apologies)"
        r"(?: to (?:bother|trouble) you| to ask| for the \w+(?: question)?| if (?:this|it|that)(?: \w+){2,7}(?= [,.]))?"
        r"(?: ,)?(?: but)?"
        r"|(?:i have |i have got |just )?(?:a |one )?(?:quick |small |silly )?question(?: for you)?|quick one"
        r"|just (?:wondering|curious|checking)|if you do not mind(?: me asking)?|when you (?:get|have) a \w+"
        rf"|(?:i )?hope (?:you are|all is) (?:doing )?well) {_OPENER}(?:{_MARK})*)+",
        "",
    ),
    (
        rf"{_START}(?:(?:many )?(?:thanks|thank you|thx|cheers|(?:kind |best |warm )?regards|much appreciated"
        rf"|(?:any help (?:is|would be) (?:much |greatly )?appreciated)|(?:{_WOULD_YOU}|please )help(?: me)?(?: out)?"
        r"|i (?:would )?(?:really )?appreciate (?:it|any help|your help)|please advise|if you do not mind) "
        r"(?:(?:so|very) much |a lot |kindly )?(?:in advance )?(?:for (?:your|the|any) (?:help|time) )?"
        rf"{_END}(?:{_MARK})*)+",
        "",
    ),
    (rf"(?:{_START}|(?<=you )|(?<=one )|(?<=body )|(?<=can i )|(?<=me ))(?:please|pls|plz|kindly) (?!mean )", ""),
    (rf"(?<! say )(?<! for )(?<! of )(?<! to )(?<! word )(?<! spell )(?:please|pls|plz|thanks|thx) {_END}", ""),
)

FRAMES = Rules(
    (rf"{_START}{_TELL_ME}(?:, )?(?={_WH} )", ""),
    (rf"{_START}{_TELL_ME}(?:if|whether) ", "whether"),
    (rf"{_START}{_TELL_ME}(?=the {_WAY} )", "what is"),
    (rf"{_START}(?:{_WOULD_YOU}?(?:tell|telling) (?:me|us) |do you know |{_I_WANT}know )(?=the |your |my )", "what is"),
    (rf"{_START}{_WOULD_YOU}(?=(?:list|show|give|write|explain|describe|find|tell|name|define|summari[sz]e|translate"
     r"|calculate|convert|compare|suggest|recommend|walk|guide|help me) )", ""),
    (
        rf"{_START}{_I_WANT}(?=.*[.,;—-] (?:how (?:do i |can i |would i )?{_DO_THAT}"
        rf"|what (?:do|should) i do |what are the steps )(?:\. )*$)",
        HOW_TO,
    ),
    (
        rf"^.*\b{HOW_TO} .*?(?P<cut>[.,;—-] (?:how (?:do i |can i |would i )?{_DO_THAT}"
        rf"|what (?:do|should) i do |what are the steps ))(?:\. )*$",
        "",
    ),
    (
        rf"how (?:exactly )?(?:(?:do|does|can|could|would|might|may) (?:i|we|one) "
        r"|(?:i|we|one) (?:can|could|would) |to )(?:go about )?"
        rf"|{_START}(?:what (?:is|are) )?(?:the |a )?{_WAY} (?:involved )?(?:to|for|in|on how to) "
        rf"|{_START}(?:what|which) steps (?:do|should|must) (?:i|we) (?:need to |have to )?(?:take|follow) to "
        rf"|{_START}what (?:do|must) (?:i|we) (?:need to |have to )?do (?:in order )?to "
        rf"|{_START}(?:(?:walk|guide|talk|take) (?:me|us) through (?:the {_WAY} (?:to|for|of) |(?=\w+ing ))"
        r"|help (?:me|us) (?:to |with (?=\w+ing ))?|i need help (?:to |(?:with )?(?=\w+ing )))",
        HOW_TO,
    ),
    (r"how (?:do|can|could|would) (?=you )", HOW_TO),
    (
        rf"{_START}(?:(?:can|could|may) (?:i|we) |whether (?:i|we) (?:can|could|may) "
        r"|(?:am i|are we|whether i am|will i be|would i be) (?:able|allowed|permitted) to "
        r"|(?:is it|whether it is|would it be) (?:possible|allowed|permitted|ok|okay) (?:for (?:me|us) )?to )",
        CAN_I,
    ),
    (
        rf"{_START}(?:(?:do|will|whether) (?:i|we) (?:need|have) to |must (?:i|we) |am i (?:required|obliged) to "
        r"|(?:is it|whether it is) (?:necessary|mandatory|required|compulsory) (?:for (?:me|us) )?to )",
        MUST_I,
    ),
    (rf"{_START}(?:should (?:i|we) |whether (?:i|we) should )", SHOULD_I),
    (rf"{_START}(?:what is the reason (?:that |why )?|how come |for what reason |why is it that )", "why"),
    (rf"{_START}(?:in|on|at) (?=(?:what|which) (?:year|date|day|time) )", ""),
    (r"in order to |so as to ", "to"),
    (r"or not (?=[.?] |$)|(?<=whether )or not ", ""),
)  # fmt: skip

_ASKS = re.compile(
    rf"""{_START}(?:(?:and|but|so|then)\ )?(?:
      (?P<method>{HOW_TO}\ |how\ (?=(?:do|does|can|should|to)\ )(?!.*\b(?:differ|compare|work|like|look|different)))
    | (?P<count>how\ many\ ) | (?P<amount>how\ much\ ) | (?P<duration>how\ (?:long|soon)\ )
    | (?P<degree>how\ (?!(?:{_AUXILIARY}|often|frequently|come|about|exactly|the|a|i|we|you|to)\ ))
    | (?P<thing>(?:what|which)\ (?:is|are|was|were)\ (?!.*\b(?:if|whether)\b))
    | (?P<frequency>how\ (?:often|frequently)\ ) | (?P<reason>why\ )
    | (?P<time>(?:by\ |until\ |since\ )?when\ (?={_AUXILIARY}\ )
        | (?:in\ |on\ |at\ )?(?:what|which)\ (?:year|time|date)\ )
    | (?P<place>where\ (?=(?:{_AUXILIARY}|to)\ )) | (?P<person>(?:who|whom)\ (?!is\ a\ ))
    | (?P<owner>whose\ (?=\w+\ (?:is|are|was|were)\ ))
    | (?P<permission>{CAN_I}\ ) | (?P<obligation>{MUST_I}\ ) | (?P<advice>{SHOULD_I}\ )
    | (?P<yes_or_no>(?:whether|is|are|was|were|do|does|did|will|has)\ (?!you\ |.*\b(?:or|way|any|differ\w+)\b))
    )""",
    re.VERBOSE,
)


def asks(tokens: list[Token]) -> list[str]:
    line = spell_out(tokens)
    found = [(match.lastgroup or "", match.start()) for match in _ASKS.finditer(line)]
    # After a comma, a verb more often goes on with the sentence than opens a question.
    kept = {kind for kind, start in found if kind != "yes_or_no" or not line.endswith(", ", 0, start)}
    return sorted(kept)
