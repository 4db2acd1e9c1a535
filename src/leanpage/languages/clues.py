"""What tells apart the languages that share a script: their commonest small words, and letters that few others use."""

from typing import NamedTuple


class Clues(NamedTuple):
    words: str
    letters: str = ""


# A script that is not in CLUES is taken for this language, unless the user names another.
USUAL_LANGUAGE = {
    "Armn": "hy", "Cans": "iu", "Cher": "chr", "Geor": "ka", "Grek": "el", "Gujr": "gu", "Guru": "pa", "Hang": "ko",
    "Khmr": "km", "Knda": "kn", "Laoo": "lo", "Mlym": "ml", "Mymr": "my", "Orya": "or", "Sinh": "si", "Syrc": "syr",
    "Taml": "ta", "Telu": "te", "Thaa": "dv", "Thai": "th", "Tibt": "bo",
    # These have clues too, but one language is far the most printed.
    "Arab": "ar", "Beng": "bn", "Cyrl": "ru", "Deva": "hi", "Ethi": "am", "Hebr": "he",
}  # fmt: skip

# Where the clues are level, the language that stands first wins.
CLUES = {
    "Latn": {
        "en": Clues(
            "the of and to in is that for with are by this be from or on as it at not was were have has shall will "
            "which an no any all his their we you your our can its these been a than such may each other if"
        ),
        "es": Clues(
            "el la los las de del y en que por para con una un se su sus al es no lo como más o a este esta sin "
            "sobre entre son tiene toda todo ser ha nadie",
            "ñ¿¡áíóúé",
        ),
        "fr": Clues(
            "le la les de des du et en un une que qui pour dans par sur au aux est sont ne pas ce cette ses son sa à "
            "il avec ou être l d qu nous vous toute tout a se",
            "éèêàçùœâîôû",
        ),
        "de": Clues(
            "der die das und den des dem von zu mit ist im für auf nicht ein eine einer sich oder werden wird bei "
            "auch aus nach sind hat sie wir zur zum durch als in an jeder bitte über",
            "äöüß",
        ),
        "pt": Clues(
            "o a os as de do da dos das e em no na nos que para por com um uma não ao à se ou é são seu sua pelo "
            "pela tem ser como mais toda todo",
            "ãõçáéíóúâêôà",
        ),
        "it": Clues(
            "il lo la le gli di del della dei delle e è che per con un una non in nel nella al alla da sono si a o "
            "ogni ha essere anche come più l dell i",
            "àèìòùé",
        ),
        "nl": Clues(
            "de het een van en in is op te dat voor met zijn niet aan door wordt worden ook bij of heeft naar deze "
            "die om uit uw je als"
        ),
        "pl": Clues(
            "i w z na do się nie jest że o od po przez dla oraz lub jego ma są jak które który być za ze to każdy",
            "ąćęłńśźżó",
        ),
        "tr": Clues(
            "ve bir bu ile için da de olarak veya her olan en çok daha gibi ise kadar sonra hiç göre tarafından",
            "çğıöşü",
        ),
        "vi": Clues(
            "và của các có là được trong cho không người những với để một này đã về hay khi như đều mọi",
            "ăâđêôơưạảấầẩẫậắằẳẵặẹẻẽếềểễệỉịọỏốồổỗộớờởỡợụủứừửữựỳỷỹĩũ",
        ),
        "id": Clues("yang dan di dengan untuk dari dalam ini itu tidak pada atau adalah akan oleh atas ke setiap bisa"),
        "cs": Clues("a v se na je že s z do o pro k ve nebo jsou být který které jako má by podle při", "ěřůčšžýáíé"),
        "sk": Clues("a v sa na je že s z do o pre k vo alebo sú byť ktorý ktoré ako má by podľa pri", "ľĺŕôäčšžýáíé"),
        "ro": Clues("și şi de la în a cu pe din care să nu este un o pentru sau al ale se sunt prin fi", "ăâîșțşţ"),
        "hu": Clues("a az és hogy nem is egy van vagy meg minden csak mint kell ez volt szerint által", "őűáéíóöúü"),
        "sv": Clues("och att det i en som är av för på med till den har inte om ett eller var från ska vid", "åäö"),
        "da": Clues("og at det i en som er af for på med til den har ikke om et eller fra skal ved være efter", "æøå"),
        "nb": Clues("og å det i en som er av for på med til den har ikke om et eller fra skal ved være etter", "æøå"),
        "fi": Clues("ja on ei että tai se oli ovat sekä kuin myös joka mukaan hän tämä ole kun jos mutta", "äö"),
        "hr": Clues("i u je na se za da su od s ili koji koje kao ne biti što iz ima sa te će", "čćđšž"),
        "sl": Clues("in v je na se za da so od z ali ki kot ne biti tudi iz ima pri bo ter", "čšž"),
        "ca": Clues("el la els les de del i en que per amb una un es al és no o a dels aquest són més l d", "àèòçíóúï"),
        "et": Clues("ja on ei et või see oli ning kui ka mis oma tema selle ole aga kes", "õäöü"),
        "lt": Clues("ir yra kad į su iš ar arba bei nuo kaip turi būti tai savo buvo dėl", "ąčęėįšųūž"),
        "lv": Clues("un ir ka ar no uz par vai kas lai nav tā savu pēc arī tiek", "āčēģīķļņšūž"),
        "sq": Clues("të dhe në e i për me që një së nga është ka nuk ose do si", "ëç"),
        "az": Clues("və bir bu ilə üçün da də olan hər ya edir kimi üzrə", "əçğıöşü"),
        "is": Clues("og að í á er sem til um við ekki eða með af fyrir skal", "ðþæáéíóúýö"),
        "sw": Clues("na ya wa kwa za katika ni kila au la cha kuwa hiyo yake kama"),
        "yo": Clues("àti ní tí sì kí láti náà fún wọn wọ́n àwọn jẹ́ kò gbogbo nínú ó", "ẹọṣ"),
        "tl": Clues("ang ng sa mga na at ay may para hindi ito kanyang o bawat"),
    },
    "Cyrl": {
        "ru": Clues("и в не на что с по к как это или его от для из о а быть также при все имеет", "ыэёъйщяью"),
        "uk": Clues("і й в у не на що з до як це або його від для та має бути при є", "іїєґйщяью"),
        "bg": Clues("и в не на че с по да се е са или от за като има това които със във", "ъйщяю"),
        "sr": Clues("и у не на да се је су или од за као има који које са из", "ђћџљњј"),
        "mk": Clues("и во не на да се е или од за како има кој кои со ќе", "ѓќѕџљњј"),
        "be": Clues("і ў у не на што з да як гэта або яго ад для мае быць", "ўіыэёйяью"),
        "kk": Clues("және мен бұл үшін немесе бір да де бар болып әр", "әғқңөұүһіыйя"),
        "mn": Clues("нь ба болон энэ бүр байх юм буюу хүн эрхтэй", "өүэыйяь"),
    },
    "Arab": {
        "ar": Clues("في من على أن إلى أو عن التي الذي لا مع هذا هذه كل ما ذلك لكل", "ةكيىأإ"),
        "fa": Clues("و در به از که را این با است برای یا هر آن خود شود باید دارد می", "پچژگکی"),
        "ur": Clues("کے کی کا میں اور ہے سے کو پر ہیں نہیں یا اس ہر یہ کہ", "ٹڈڑںےہھپچگکی"),
        "ps": Clues("د په او چې له ته یې دی سره", "ټډړږښګڼېۍځڅپچکی"),
        "ug": Clues("ۋە بىر بۇ بىلەن ئۈچۈن", "ەۆۇۈۋېڭىپچگكي"),
    },
    "Deva": {
        "hi": Clues("के की का में और है से को पर हैं नहीं या यह कि लिए किसी भी"),
        "mr": Clues("आहे आणि व या आहेत किंवा नाही हे मध्ये त्या करण्यात असे", "ळ"),
        "ne": Clues("र छ पनि हुने गर्ने लागि छन् वा यो भएको गर्न हो"),
    },
    "Beng": {"bn": Clues("এবং ও এই করে না থেকে বা", "র"), "as": Clues("আৰু এই বা নহয়", "ৰৱ")},
    "Hebr": {"he": Clues("של את על לא כל או עם זה הוא כי"), "yi": Clues("און די דער פון איז מיט ניט צו", "װײױ")},
    "Ethi": {"am": Clues("እና ነው ላይ ወይም ውስጥ"), "ti": Clues("ኣብ እዩ ናይ ወይ ካብ", "ቐቕኽ")},
}  # fmt: skip
