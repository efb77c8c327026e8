import pytest

CASES = [
    (
        "Can I return an item with a receipt?",
        "Can I return an item without a receipt?",
        "Is it possible to return an item with a receipt?",
    ),
    ("Why can't I log in?", "Why can I log in?", "Why am I unable to log in?"),
    ("Why isn't my card working?", "Why is my card working?", "Why is my card not working?"),
    (
        "List users who are active but not verified",
        "List users who are not active but verified",
        "Show users who are active but not verified",
    ),
    ("Do exempt employees get overtime?", "Do non-exempt employees get overtime?", "Do exempt staff get overtime?"),
    ("How do I lock a travel card?", "How do I unlock a travel card?", "What are the steps to lock a travel card?"),
    (
        "How do I turn on dark mode on a Mac?",
        "How do I turn dark mode off on a Mac?",
        "How can I enable dark mode on a Mac?",
    ),
    ("What causes hypotension?", "What causes hypertension?", "What are the causes of hypotension?"),
    ("Can I eat before surgery?", "Can I eat after surgery?", "Am I allowed to eat before surgery?"),
    ("ログインできるのはなぜですか？", "ログインできないのはなぜですか？", "なぜログインできるの？"),
    ("通知を有効にする方法は？", "通知を無効にする方法は？", "通知を有効にするにはどうすればいいですか？"),
    ("課税される所得は何ですか？", "非課税される所得は何ですか？", "課税される所得を教えてください。"),
    (
        "Kann ich den Artikel zurückgeben?",
        "Kann ich den Artikel nicht zurückgeben?",
        "Kann ich bitte den Artikel zurückgeben?",
    ),
    (
        "Pourquoi ma carte fonctionne ?",
        "Pourquoi ma carte ne fonctionne pas ?",
        "Bonjour, pourquoi ma carte fonctionne ?",
    ),
    (
        "¿Puedo devolver el producto?",
        "¿No puedo devolver el producto?",
        "Hola, ¿puedo devolver el producto, por favor?",
    ),
    ("这个商品可以退货吗？", "这个商品不可以退货吗？", "请问这个商品可以退货吗"),
    (
        "What if my boss agrees and HR doesn't?",
        "What if my boss doesn't agree and HR does?",
        "What if my boss agrees and HR does not?",
    ),
    (
        "Is it possible to not renew my plan?",
        "Is it not possible to renew my plan?",
        "Would it be possible to not renew my plan?",
    ),
    ("Is there a fee if I cancel?", "Is there a fee unless I cancel?", "If I cancel, is there a fee?"),
    (
        "I signed in but did not sign out. Is that bad?",
        "I did not sign in but signed out. Is that bad?",
        "I signed in but didn't sign out. Is that bad?",
    ),
]


@pytest.mark.parametrize(("stored", "look_alike", "paraphrase"), CASES)
def test_look_alike_is_vetoed_and_paraphrase_hits(check_guard, stored, look_alike, paraphrase):
    check_guard("negation_mismatch", stored, look_alike, paraphrase)
