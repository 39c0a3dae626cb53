SELECT pg_catalog.set_config('search_path', '', false);
CREATE TABLE public.about (
    key text NOT NULL,
    value text NOT NULL
);
CREATE TABLE public.annotations (
    "position" bigint NOT NULL,
    annotations text NOT NULL
);
CREATE TABLE public.authors (
    name text NOT NULL COLLATE pg_catalog."C",
    seq bigint NOT NULL,
    id text NOT NULL,
    clock bigint NOT NULL
);
CREATE TABLE public.chains (
    chain text NOT NULL COLLATE pg_catalog."C",
    "position" bigint NOT NULL
);
CREATE TABLE public.checkpoints (
    rowid bigint NOT NULL,
    note text NOT NULL
);
CREATE SEQUENCE public.checkpoints_rowid_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
ALTER SEQUENCE public.checkpoints_rowid_seq OWNED BY public.checkpoints.rowid;
CREATE TABLE public.entries (
    "position" bigint NOT NULL,
    entry text NOT NULL
);
CREATE TABLE public.hashes (
    stop bigint NOT NULL,
    width bigint NOT NULL,
    hash bytea NOT NULL
);
CREATE TABLE public.messages (
    "position" bigint NOT NULL,
    id text NOT NULL COLLATE pg_catalog."C",
    name text COLLATE pg_catalog."C"
);
CREATE TABLE public.offered (
    rowid bigint NOT NULL,
    item text NOT NULL
);
CREATE SEQUENCE public.offered_rowid_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
ALTER SEQUENCE public.offered_rowid_seq OWNED BY public.offered.rowid;
CREATE TABLE public.openings (
    "position" bigint NOT NULL,
    opening text NOT NULL
);
CREATE TABLE public.receipts (
    message bigint NOT NULL,
    author text NOT NULL COLLATE pg_catalog."C",
    "position" bigint NOT NULL
);
CREATE TABLE public.shredded (
    "position" bigint NOT NULL
);
ALTER TABLE ONLY public.checkpoints ALTER COLUMN rowid SET DEFAULT nextval('public.checkpoints_rowid_seq'::regclass);
ALTER TABLE ONLY public.offered ALTER COLUMN rowid SET DEFAULT nextval('public.offered_rowid_seq'::regclass);
COPY public.about (key, value) FROM stdin;
format	audita-postgresql/1
origin	test.invalid/cell
trust	format audita-trust/1\nrecorder test.invalid/cell+4719f6fc+ATNIBoeMzpXz8eiA4iKWlpv0JvcoXisgzeGv69gdy9Jt\noperator test.invalid/cell+d085b031+AXtkN6G4qmzJtCvaqns4G6TMaanGbWqIrijxjeeOxL9b\n
\.
COPY public.annotations ("position", annotations) FROM stdin;
19	{"why":"on time"}
\.
COPY public.authors (name, seq, id, clock) FROM stdin;
plc	2	uqU1B1SwCZ6L0w4J2lmP1qw+vdX5EKU0/5s2KRZwTuc=	1772446632000000000
door	2	bSr/vo8UlRmTYFIg06F3v6OOoKT/RpclJskg/ByewIg=	1772446634000000000
supervisor	0	gxtjnoFJaMPJ27eZ3BueOCHVrToThF0M4vYtMGZd3Pw=	1772446602000000000
arm	1	3PsIfuYuJzCbdAW3GDL/TxlfeuO7yPIXfcMd+weYEsk=	1772446633000000000
\.
COPY public.chains (chain, "position") FROM stdin;
@governance	0
@governance	1
@governance	2
@governance	3
@governance	4
@governance	5
@governance	6
@governance	7
@governance	8
@governance	9
@governance	10
@governance	11
@governance	12
@governance	13
start	14
start	15
@seal	16
entry	17
entry	18
start	19
start	20
motion	21
motion	22
injury	23
@seal	24
@outage	25
@seal	26
\.
COPY public.checkpoints (rowid, note) FROM stdin;
1	test.invalid/cell\n27\nI4WYe3ROmAegX1YPDQRttWvBl2fkPm9VJvKt7JQPwQE=\n\n— test.invalid/cell Rxn2/F34yjD7PR17pOKM5QrhDAQj5XaRIKwzc79Ai3GKt3SlByJTUJCDbEaZtNXFejyP9W9a1OyzGuTeOg5oTwkbCgM=\n— test.invalid/witness Nk0y7AAAAABrLpQ1PceFAcE3NrY2x+RYT24yu0nhRDvxsf4inntVcLqTO+O+XRGJgW+sn2LcB9SAu1SFao3E6dP/EheymfvLENyKDA==\n
\.
COPY public.entries ("position", entry) FROM stdin;
0	audita-entry/1 0 1772445600000000000 - @governance - PisAzoH0BPh2tm+k9wkXQWmhvjecGiy1XhFx6ks4uTE= qWWxLEPx/NG+su5MxVHqKCkgmiXv2NSwAUp625dOIu6B7d7E1U3RwuJpMubzjJH0c1gHeLPn7cM1Fz0zUGpRAg== {"clock":"1772445600000000000","grace":"5000000000","imported":null,"log":"test.invalid/cell","prev":null,"seq":0,"type":"genesis"}
1	audita-entry/1 1 1772445600000000000 0 @governance 0 iCXGkP79fRqk4hx2c8ERrtjlDgG+BR1oO2wFU+tYTGM= lgBpu/9v6DsIIk2LKO1DuRrRrskHXhf6kmh05vuNoECJjCLCRfGnxIMmwX6Vm0aQA0iSPP9ID292zrYLKIpBBw== {"clock":"1772445600000000000","log":"test.invalid/cell","prev":"ms8G8uQbwci/L6ni6xKA84SMQFjS/eByn/fdBG56/9c=","registry":{"duties":{"halt_on_entry":{"fields":{"cell":["field","e","cell"]},"guards":null,"kind":"halt","role":"supervisor","text":"A supervisor told that a worker is entering halts the cell.","to":["role","robot"],"trigger":{"from":"received","kind":"entry","var":"e","where":true},"type":"obligation","unless":false,"var":"halt","where":true,"within":"1"},"stay_halted":{"guards":null,"instead":null,"kind":"motion","role":"robot","text":"A halted robot does not move until it is released.","type":"prohibition","var":"m","when":["exists",{"from":"received","of":"halt","var":"h","where":["and",["==",["field","h","cell"],["field","m","cell"]],["not",["exists",{"from":"received","of":"release","var":"r","where":["and",["==",["field","r","cell"],["field","m","cell"]],["<",["time","h"],["time","r"]]]}]]]}]}},"format":"audita-registry/1","harms":{"struck":{"at":null,"kind":"injury","states":[],"text":"A robot moved in a cell and injured a worker.","var":"i","when":["exists",{"from":"slice","of":"motion","var":"m","where":["==",["field","m","cell"],["field","i","cell"]]}],"window":"600"}},"kinds":{"entry":{"by":["sensor"],"delivered":null,"effect":null,"fields":{"cell":{"type":"text"}},"needs":{},"safeguard":false},"halt":{"by":["supervisor"],"delivered":null,"effect":null,"fields":{"cell":{"type":"text"}},"needs":{},"safeguard":false},"injury":{"by":["sensor"],"delivered":null,"effect":null,"fields":{"cell":{"type":"text"}},"needs":{},"safeguard":false},"motion":{"by":["robot"],"delivered":null,"effect":null,"fields":{"cell":{"type":"text"}},"needs":{},"safeguard":false},"release":{"by":["supervisor"],"delivered":null,"effect":null,"fields":{"cell":{"type":"text"}},"needs":{},"safeguard":false},"start":{"by":["scheduler"],"delivered":null,"effect":null,"fields":{"cell":{"type":"text"}},"needs":{},"safeguard":false}},"name":"cell","roles":["scheduler","supervisor","robot","sensor"],"tables":{}},"seq":1,"type":"registry"}
2	audita-entry/1 2 1772445600000000000 1 @governance 1 nV1vMNyXgnkc/nK4o8Ari7qE5OT5zJ0bHMaL6rJ+ajc= G1x6Cz0Y7GdGu2xZc45TxhSJ8McArSBjnhAPG0EY9oEao1sQBY0fPEXHSAOD7XHRdNHE0CgIepQ42nkCVP1PAw== {"clock":"1772445600000000000","key":"OxHOO59X31kN8VJlPW2srwVE7Dwm/pqt5OZ9epwSSHE=","log":"test.invalid/cell","prev":"32X92Ep0N/vc9FJmTXOqfACpWYLdW7/81DpynFJDP+A=","principal":"plc","roles":["scheduler"],"seq":2,"type":"enrol"}
3	audita-entry/1 3 1772445600000000000 2 @governance 2 NOEr67/NHc4xlIQXr/Pjoj79uFYdYVa3ejj9MZMZG9Q= ANh2gBtE7sNO5jRX/98mlHOF+J3R/xqqEJywvmt3exVpb5pRD9M29zb9T/tazq0STSN0OH1HZztCX3l/U+AQDA== {"author":"plc","clock":"1772445600000000000","enrolment":"IsiOHb6rm3xD5osmXzSPLbJNtA/0AqCMgAtdaC6pIPM=","log":"test.invalid/cell","registry":"32X92Ep0N/vc9FJmTXOqfACpWYLdW7/81DpynFJDP+A=","type":"accept"}
4	audita-entry/1 4 1772445600000000000 3 @governance 3 RuZ+8FmycSlUzKbJuNLMqsGpzKg9WnLprV0QYNKO1v0= yWtMbnJg6vCEI/2iWets0NuYjiZ3PAL8GdoZJYpMJizxKGZ+tP8PIUlEVEDGTNXyyc/dAWYnuI5cgwpfpQ4jAg== {"clock":"1772445600000000000","key":"qf+BqSyA8ItQWkJd4IXbiJKkdtWpOO5OL6ZIfXkuxWw=","log":"test.invalid/cell","prev":"IsiOHb6rm3xD5osmXzSPLbJNtA/0AqCMgAtdaC6pIPM=","principal":"supervisor","roles":["supervisor"],"seq":3,"type":"enrol"}
5	audita-entry/1 5 1772445600000000000 4 @governance 4 YCleYxK7m4dQwNXKNHeNC2xupuauG7PoLncvxUF/hnE= eCDfXK/LzcuCaLelXhLTzG+fHcxvWL2Ej1+8P+ApLtcNwEqI668XSIoWwMZ+QbtOGpx2ctu/ByiiNWMTE8/NAA== {"author":"supervisor","clock":"1772445600000000000","enrolment":"Z6BH8FL2tcOZt8Et3qmWuiS4BQHNLG17JAt7t25w+7c=","log":"test.invalid/cell","registry":"32X92Ep0N/vc9FJmTXOqfACpWYLdW7/81DpynFJDP+A=","type":"accept"}
6	audita-entry/1 6 1772445600000000000 5 @governance 5 bov20WAElUnKJlWIpjrgSISfTiveBr9K2sdNDWlw9wQ= NlaIy1T9FN7wS4ZnLxF6oLwZX8U85kM/IZajZbM+Fp36NZK7FtDUNy8OftlYrGUHwTjKalOMQcoFddtB5DthAA== {"clock":"1772445600000000000","key":"L2GY1DJOfRbUUV0UtwuiaHZS93SDirkMs+GBbzODnB4=","log":"test.invalid/cell","prev":"Z6BH8FL2tcOZt8Et3qmWuiS4BQHNLG17JAt7t25w+7c=","principal":"arm","roles":["robot"],"seq":4,"type":"enrol"}
7	audita-entry/1 7 1772445600000000000 6 @governance 6 A27y9dDw6mwELOH8ASQSgk4NY29upsKK9GLsc7kVIp4= 95mtTXEkSM8vGy4Yu8KinSkXMPw55hH1xdVvDhKH08tOTCgi2qOdxkrfI0j7lWsab/Hn2/kG1dVrW2wNVjRvBA== {"author":"arm","clock":"1772445600000000000","enrolment":"NkTE1rcwo6wIq6b28DLVbvwS1mHjCtRwqd9ObHTXgrk=","log":"test.invalid/cell","registry":"32X92Ep0N/vc9FJmTXOqfACpWYLdW7/81DpynFJDP+A=","type":"accept"}
8	audita-entry/1 8 1772445600000000000 7 @governance 7 Xp//bYU37WLcCpmUhdOiLqwhI/9woEh79NO1FRsAIgM= EyI5jZHe119UQvKQXkGboZv1dcFNbb0s23azo24xmBinHBls5jzmgFgE9JpFifOIlHw/S/8P/J8d8N2cZJYFBw== {"clock":"1772445600000000000","key":"1QLAkYr/Y8xmwpoyPXrHQgF8m76B81mvZGLIoCN9T14=","log":"test.invalid/cell","prev":"NkTE1rcwo6wIq6b28DLVbvwS1mHjCtRwqd9ObHTXgrk=","principal":"door","roles":["sensor"],"seq":5,"type":"enrol"}
9	audita-entry/1 9 1772445600000000000 8 @governance 8 xkDRjjmv8ueer8Cob/YJ5hYI6+gLDUvbrjpmHHU5qBg= AIUmRz55sgeFjGYhCWg5bqBV31aIyT1MCKdkECnNzgt7shPkm+Jr/baoJ6dkEOYYrHUtmh3s7nv5Ke8JfD/lDg== {"author":"door","clock":"1772445600000000000","enrolment":"lDkjd3EA5lHdd2zQtrLuhiICNF9snUi2ci3V+Dx2GjE=","log":"test.invalid/cell","registry":"32X92Ep0N/vc9FJmTXOqfACpWYLdW7/81DpynFJDP+A=","type":"accept"}
10	audita-entry/1 10 1772445600000000000 9 @governance 9 Jn/kSdIShgIs/MyHwfoGffsogbuXDFucuy0obNkXNus= 3qt2NoM3dsMa5yJhVeNmwEYTvfuysI/4ZD8Q83edcxcS5m++flhpmB73kzoKjoDlMDj4Mh/HCk+hXplAHJq7DA== {"clock":"1772445600000000000","key":"cq5AFJmQuNIcKH9qJMY9ZNZbfFWdW6Be7JKx8Tk6KtQ=","log":"test.invalid/cell","prev":"lDkjd3EA5lHdd2zQtrLuhiICNF9snUi2ci3V+Dx2GjE=","principal":"spare","roles":["robot"],"seq":6,"type":"enrol"}
11	audita-entry/1 11 1772445600000000000 10 @governance 10 1albS5YChH7sjl9A5vu5A1XjLmulj8tq+s2qU6wosGE= p/N/AGWmK9yQbbUEbbs19pAXjG/GFG+kA8phPUijjCjw+fuuXXCMNXMG8QDYzmrqAY4CWlRzMfmT9gaSsLKCBg== {"author":"spare","clock":"1772445600000000000","enrolment":"A7/flpbyY+ASmx9CCG7/KA3AjLLw6FnxBzoD0UAFo6Q=","log":"test.invalid/cell","registry":"32X92Ep0N/vc9FJmTXOqfACpWYLdW7/81DpynFJDP+A=","type":"accept"}
12	audita-entry/1 12 1772445600000000000 11 @governance 11 PlPAYBdvn4R3yooTWvpsRGuLOAFkRKaANIwwh59WZos= qRnmsrlTSkeHtUyej0Szk1V89onbhvBqSbhXDQNZ8tfAW9K4yopxXWovOqAXaylRrl0Nr1OFLk1Zo/tsVyXwBA== {"clock":"1772445600000000000","key":"FP2r46Ht3+X4G4vWHFezhrJLoHoHvnJTwFyRtg2ix3M=","log":"test.invalid/cell","prev":"A7/flpbyY+ASmx9CCG7/KA3AjLLw6FnxBzoD0UAFo6Q=","principal":"spare","seq":7,"type":"rotate"}
13	audita-entry/1 13 1772445600000000000 12 @governance 12 6FqLzceXOu6NPXpAF94IFG2+6QCG7MHd5TboroAojeA= h40+60ILP8foo3c3el3st6RS4+8qM+tYuzbSUNig0cO0pkpiyV1KjfCyfNhTUDVpr3+QUj66zTuy5wFVUIyVAQ== {"clock":"1772445600000000000","log":"test.invalid/cell","prev":"UZ2uLMT4iIbKY98Y3VMXCGIRJAahxj9Lsjx1UoP8ctI=","principal":"spare","seq":8,"type":"revoke"}
14	audita-entry/1 14 1772445601000000000 13 start - y8Jet/WSB7QfHmlsrPDdPVjqLrPE7O7xGHfjJFXkCmI= M6dIK/FNc4WGNyOw0lNVMKKpkSqvsonzWznAKySaVg+ljXwiLf74T2pY4opoeyVglNGth87CQX8JiCzZhIAYBg== {"author":"plc","cites":[],"clock":"1772445601000000000","fields":"eG+8DnNFoR/9G0X8zTt11GHKp6jqV31+V9EldOTLh3M=","inferred":false,"kind":"start","log":"test.invalid/cell","name":"old","pins":{"@attempt":"Qu6IYjR5Uaa9"},"prev":null,"registry":"32X92Ep0N/vc9FJmTXOqfACpWYLdW7/81DpynFJDP+A=","seq":0,"to":[],"type":"message"}
15	audita-entry/1 15 1772445602000000000 13 start 14 HE8HYoHATJnOKLFDKHv+orNYr4u6vzVUwAAjh+v0JXQ= G9NWtG8bVVwRuW7s8rHZd104sxUtZKyxtR4jlmI5Evahe2XKm+QqPQOUb70sb2PdL+vpU4p2K8xk6aQWBfZ/BA== {"author":"plc","cites":[],"clock":"1772445602000000000","fields":"OL6KBslwmnXMACpo473erpj8I5PQsMCHQflUVtFCkkk=","inferred":false,"kind":"start","log":"test.invalid/cell","name":"secret","pins":{"@attempt":"Qu6IYjR5Uaa9"},"prev":"yTFp/+1Jb1C3Kqxw9TYJp6xikgiUmLwdh8mnUCqY/W8=","registry":"32X92Ep0N/vc9FJmTXOqfACpWYLdW7/81DpynFJDP+A=","seq":1,"to":[],"type":"message"}
16	audita-entry/1 16 1772445602000000000 13 @seal - tVspwEyp3uVCa1V853kwoHvyJ5LNTyD3DpbnjepbTJ0= - {"type":"seal"}
17	audita-entry/1 17 1772446602000000000 13 entry - Za6+cUNm0DRX444dYbENGiR5raWsuaA3hQ4AEQMpGgM= +/ADHCZCayxYbyOLdV4Su7MXQtW85LEpG9TCuXMPZfRZaSV5yF1hO3JBUYt2a2BFgNcH7Q7uzukANah+fUyNBA== {"author":"door","cites":[],"clock":"1772446602000000000","fields":"5LrZEmBm8Qh70uJ6miOhwfxifmu5mq5gFIFj1RX9ECY=","inferred":false,"kind":"entry","log":"test.invalid/cell","name":"entry","pins":{"@attempt":"ymqHqGY6kbXq"},"prev":null,"registry":"32X92Ep0N/vc9FJmTXOqfACpWYLdW7/81DpynFJDP+A=","seq":0,"to":["supervisor"],"type":"message"}
18	audita-entry/1 18 1772446602000000000 13 entry 17 sDMF1eup5xJtsn+NZkGdHb31asgqFDqxA7FArnWNn4s= mGgNW9T0JFn8uOAnIJxw8YhtynK3+oxA1DIaI9T5b3Diblly4HVHrGPCNWkQbn2ecplb5efp7bMvkIjzi/JvBg== {"author":"supervisor","clock":"1772446602000000000","kind":"entry","log":"test.invalid/cell","message":"JKlFvEvFMLpzzuoDpMRxangwjl40AZZKUtBNaCbxgGE=","prev":null,"registry":"32X92Ep0N/vc9FJmTXOqfACpWYLdW7/81DpynFJDP+A=","seq":0,"type":"receipt"}
19	audita-entry/1 19 1772446632000000000 13 start 15 lnenqDYXfNIfoKBNvHJj6X0EkKeeOFyo4TTVRUFbwxA= joxit+j6LRf7jL8HQz0D9Dww9vaTCFu0AtGMhwjYVYmklPYpGVVXpxK1NzbY1sPAI495BgKkjfENTXdS/vjEBw== {"author":"plc","cites":[],"clock":"1772446632000000000","fields":"G9uQ69DOAMop+tEt3+5LDFfcDOXtj8ISr8wU6ww/dVo=","inferred":false,"kind":"start","log":"test.invalid/cell","name":"start","pins":{"@attempt":"Qu6IYjR5Uaa9"},"prev":"FN+4IsDahRWGKoVFaMYApr9zSxPfhy7gmqy0grrobxg=","registry":"32X92Ep0N/vc9FJmTXOqfACpWYLdW7/81DpynFJDP+A=","seq":2,"to":["arm"],"type":"message"}
20	audita-entry/1 20 1772446633000000000 13 start 19 8x/QMz5pvG17sFgEDjK2WizdqMACfThlJh12M374etg= bQ+JPNu4B17mjTOYaa87SwIWKn/VtdX5jT5EOjA+ahURJGiPRz2XlSoXqK5GrOVKhhX3449+ggvXhH8R/ylsBQ== {"author":"arm","clock":"1772446633000000000","kind":"start","log":"test.invalid/cell","message":"uqU1B1SwCZ6L0w4J2lmP1qw+vdX5EKU0/5s2KRZwTuc=","prev":null,"registry":"32X92Ep0N/vc9FJmTXOqfACpWYLdW7/81DpynFJDP+A=","seq":0,"type":"receipt"}
21	audita-entry/1 21 1772446633000000000 13 motion - QTHzML7maSzSEfIHK9qD0aTBW2BdmM6rgTWNaLGVWYA= mFPGNzoHpGmGbx8F0yM87PyOM+g0WzqfGCkooy72LeJ3syFLs2396vvhly08g8N2TPkVFSGfOel1fqUIy3m5BA== {"author":"arm","cites":["uqU1B1SwCZ6L0w4J2lmP1qw+vdX5EKU0/5s2KRZwTuc="],"clock":"1772446633000000000","fields":"AtRiUWXoSi6ObfO2T+O8HCr6JwixoxRNcIHMMXzEejw=","inferred":false,"kind":"motion","log":"test.invalid/cell","name":"motion","pins":{"@attempt":"47k0y/qABTpc","firmware":"2"},"prev":"wHq6G9ZmorgQkHt5M6ufqoD1EdiGN2q1f5woi3kGSW8=","registry":"32X92Ep0N/vc9FJmTXOqfACpWYLdW7/81DpynFJDP+A=","seq":1,"to":[],"type":"message"}
22	audita-entry/1 22 1772446634000000000 13 motion 21 ABAKjoW+jPcD6Sz/4tJk9xnw7NDCRdJlZxF4DjN2/mU= 2qn/fgQm1Gl26oByq6gvym7zH4JdI+iB37e8H6lDDSFciFnxim8bsYVHJ9Jcswjk+NYyM/IfcPfrEz0hrnXtDQ== {"author":"door","clock":"1772446634000000000","kind":"motion","log":"test.invalid/cell","message":"3PsIfuYuJzCbdAW3GDL/TxlfeuO7yPIXfcMd+weYEsk=","prev":"JKlFvEvFMLpzzuoDpMRxangwjl40AZZKUtBNaCbxgGE=","registry":"32X92Ep0N/vc9FJmTXOqfACpWYLdW7/81DpynFJDP+A=","seq":1,"type":"receipt"}
23	audita-entry/1 23 1772446634000000000 13 injury - hrjmeV93Xm526tkD62K6CRA9nDdl2b5xGrLJulGloL4= KWOthM9nPgKQgW0YhGtvAR1y3GrfDc0GwJB8nNLYFAsQJDp18g2Jl1OnhNNMeg6uX1A2MajiNl0xu3Ai1U9UBg== {"author":"door","cites":["3PsIfuYuJzCbdAW3GDL/TxlfeuO7yPIXfcMd+weYEsk="],"clock":"1772446634000000000","fields":"jEnu5C++xPWZG/w2GU/6geiQTJNndKM7CIECF+pt8KM=","inferred":false,"kind":"injury","log":"test.invalid/cell","name":"injury","pins":{"@attempt":"ymqHqGY6kbXq"},"prev":"1q27+g5kbrj7JiiDPU8q/lwUXMpNcF4cQt+cllIqjMQ=","registry":"32X92Ep0N/vc9FJmTXOqfACpWYLdW7/81DpynFJDP+A=","seq":2,"to":[],"type":"message"}
24	audita-entry/1 24 1772446644000000000 13 @seal 16 xFota/cUc3eP2GXQGU3FXLGJg8A0/p7xUpE0IQAUvR4= - {"type":"seal"}
25	audita-entry/1 25 1772446644000000000 13 @outage - Z5Bv5inJntSJRCjPRJXCu5wPc0b+fEvasNtkS+xzNDk= - {"type":"outage"}
26	audita-entry/1 26 1772446704000000000 13 @seal 24 E5owVHHqJOLMB1t3wf1s7PREpND5WwwBcjgfyeDDSus= - {"type":"seal"}
\.
COPY public.hashes (stop, width, hash) FROM stdin;
1	1	\\xe78b981aa53d941100e2e92bedbf956cfd1e89e05e60edad021ecd18bb945983
2	1	\\xde55bd9ff46a3f1c040356fd27f118b63a2db870a7b0fb336d52e997f53bb7bd
2	2	\\x8eb9ee36674517ceecd078eaffc3ea8fa7c2f7f064cd4058218a38975901a3da
3	1	\\x628215c3a4033bb6d644e25937434baef8717734059d15b638a994ff243694af
4	1	\\xa404941b47ea134a8de08a9426354038548f4a25d88f8ec68e442a78752842f8
4	2	\\x06f570ad2eac002d50c83005c29b49bce0cdb7635696edf6d0eb372512e5f6db
4	4	\\x05e3ccda3b5aa53c8bc05874d381bb3cee730b40c543a384f71179d8f6665c71
5	1	\\xb2de5dcdb04d7c77f7ca82a47058b5606014849cba503fa4191a04e0109a9359
6	1	\\x708020ce4ab481f52148b4023d6dd720292885ef955d5364d38d04ecf7387372
6	2	\\xb6e15d38b08d09d35b25fcde1a14e19bf906700e863e8a8f1115a47135915010
7	1	\\xa1314b59472b2082de18c48d4673066b06a95886b9b75bbd366c218d044f4379
8	1	\\xbc8d47645183beb52ceefa1a00d9fa94163b189a7bbec3c750e0dc6aeba0c2f7
8	2	\\x8bc8743c104e745b29b94b0e34a0002a73832f4a0bc2c0ce35bb1cac61b57985
8	4	\\xd40f9c294aa3cc631e2ff1542179523d60722c45977b2357c848c488f7e7c1a6
8	8	\\x562f2bc2f344b80f6c55b3dc97d1353828f7e4b11da16a61bbd5fce5110ec87f
9	1	\\xd2bef5c2443683fcfcf396deb7a99f893dcf8fdb8e69ebb5b2fd517670c12a83
10	1	\\x52240fc37bd2c0349f03ebd24abf80c2436757f543c6ee492db35eb06a38a80f
10	2	\\x416a7145bd0e71ff6336aefff600e43d296abc4585cb9499f0ecce443d914924
11	1	\\x12f5d95754b62094c84cb683c048ce98e360effa557083444752773273dc07d5
12	1	\\xc0b9ec4572ffd75096a0f87c3b108c008acaca259625b069ab322b669c137c6d
12	2	\\x776bdd639df6942be021bae7fc7ae6656967bec830b1ba4a98f66a1c85b8cd6f
12	4	\\x33dff09be21d20b4176d647ca5bce0a211c8699297a567b8cb9a51e09c79eb96
13	1	\\x9eeb705f40da3d4a8417cc8c7d3c1c03f1fb8a212ea4c963ebbf404138b3ebc3
14	1	\\xff342c91a8f8726760963e23e678929921ca51c278bbe1349600d80eab708520
14	2	\\x0e54e56d355cc1c8d5c4df1817cc35d11f033f9763b472d0a19c6a4b7f4bb817
15	1	\\xe71137a7d80034b9091fdec65e16512722111758474483a0644174f426ce4192
16	1	\\x33b7e185a4cd437c60e6cd34809a9434cdea7f7f4ba73337afe331cef93483d3
16	2	\\x171a1a2cccfcb2c93462e8f919888d9a7747a5dcd2ba50085112c91ce3df02ac
16	4	\\x26fd4fdb27310022c31df86c123e8db2cc00a65f0d060ccc5c1b7a72f9f4119b
16	8	\\x8060b005bd3c609b978237a9c626e7f567dc7a10077acb60a3e0927b8ae70931
16	16	\\xc79827ba1a0fd2a283aa84d139b5d6b595b3523c14bef1cf642fe6434c00b280
17	1	\\x4d892dfb28070009fd764c739a1254358866d9ec37b782c28d633b56e0ba18b8
18	1	\\xcd83af2d9ecff1db14c91e562ca5e92bc6c65d2565e1f9f92061c899120f0abe
18	2	\\x3abb83d412d72c6b3e8e0813710c9861429ea316b93372c844a05f76c4a9ba56
19	1	\\x903528273419465c4d2bfe5292e017838380232694f5c44a2e5cdb7264da40c1
20	1	\\xbb5b69544d9b8ef20d1eb635d8af8438f8712f790467a32c1ff857a70b8ec013
20	2	\\x7ec229749dab1880d546530f04702cb4a280419c9188527dc15382e5f0024f39
20	4	\\x000594f48975ec2510906f4e058df26595249aac42ca76766d5e003173d2802d
21	1	\\x73e51bb517961bc0a27b29a495958c8a56c32dafa47ada79e1ca49cf6f1c9a21
22	1	\\x69c6ff1cd6864cf6195027e1132d18f190e4fb19edf22ac91335b428b9e301ae
22	2	\\x0c2700f3de8f481062db3dbcfa55981395aac1e5450f3e1a39aedff9b5e3d349
23	1	\\x2737479acb0532984e620745041b135eee3697626c921a50227add47c1f7ccd5
24	1	\\x93f66fc9640a6ebdd6336239291bcb390b6b55b9358b62169f02b3d8652e63fa
24	2	\\xe00550283bf556eb20d612a137cf1f95490e6a253ec6f550e5ace738d18ea38c
24	4	\\x1ea4e6a3d3256dea0987c97c975836a4eb70ff55faae11727aa2e6a2b53cfa21
24	8	\\x3e5c0cf8a18e372a59a196b3c14d2d165780a53f420cab03cbdf6ad025ebe46f
25	1	\\xbf4d4987239b7de673ee34a89e636d94def03755b601c7066f3baf9c8902ab5b
26	1	\\x27bb81ee61354f062dd95e7eb44a79f8b274b7afca1386c8545125a99ae8542a
26	2	\\x822d9684bdef99edc83c6b052ea917aae09c5bb789f53038c95cc29897b36307
27	1	\\x86f7ba678d1ddf43d8267f1ae7e05a52ab48ee84a85052515ffc98fb58c49910
\.
COPY public.messages ("position", id, name) FROM stdin;
14	yTFp/+1Jb1C3Kqxw9TYJp6xikgiUmLwdh8mnUCqY/W8=	old
15	FN+4IsDahRWGKoVFaMYApr9zSxPfhy7gmqy0grrobxg=	secret
17	JKlFvEvFMLpzzuoDpMRxangwjl40AZZKUtBNaCbxgGE=	entry
19	uqU1B1SwCZ6L0w4J2lmP1qw+vdX5EKU0/5s2KRZwTuc=	start
21	3PsIfuYuJzCbdAW3GDL/TxlfeuO7yPIXfcMd+weYEsk=	motion
23	bSr/vo8UlRmTYFIg06F3v6OOoKT/RpclJskg/ByewIg=	injury
\.
COPY public.offered (rowid, item) FROM stdin;
\.
COPY public.openings ("position", opening) FROM stdin;
15	{"cell":["7t9hkTCBiq/X8NCdZMGS3g==","audita-secret/1 AljXK5J6Xnn4yi8vs4LqQoCSwVZbQfkHcWd7Gos9X70="]}
17	{"cell":["1p6Aup+dKAx6dn7YmOoPqQ==","18"]}
19	{"cell":["EtadQSgJDDCcnu+yjVazmg==","18"]}
21	{"cell":["oOMnecL5gC5Mv/QdNc5PbQ==","18"]}
23	{"cell":["GEFDxMalYjx+vq2T6ve9Lg==","18"]}
\.
COPY public.receipts (message, author, "position") FROM stdin;
17	supervisor	18
19	arm	20
21	door	22
\.
COPY public.shredded ("position") FROM stdin;
14
\.
SELECT pg_catalog.setval('public.checkpoints_rowid_seq', 1, true);
SELECT pg_catalog.setval('public.offered_rowid_seq', 1, false);
ALTER TABLE ONLY public.about
    ADD CONSTRAINT about_pkey PRIMARY KEY (key);
ALTER TABLE ONLY public.annotations
    ADD CONSTRAINT annotations_pkey PRIMARY KEY ("position");
ALTER TABLE ONLY public.authors
    ADD CONSTRAINT authors_pkey PRIMARY KEY (name);
ALTER TABLE ONLY public.chains
    ADD CONSTRAINT chains_pkey PRIMARY KEY (chain, "position");
ALTER TABLE ONLY public.checkpoints
    ADD CONSTRAINT checkpoints_pkey PRIMARY KEY (rowid);
ALTER TABLE ONLY public.entries
    ADD CONSTRAINT entries_pkey PRIMARY KEY ("position");
ALTER TABLE ONLY public.hashes
    ADD CONSTRAINT hashes_pkey PRIMARY KEY (stop, width);
ALTER TABLE ONLY public.messages
    ADD CONSTRAINT messages_pkey PRIMARY KEY ("position");
ALTER TABLE ONLY public.offered
    ADD CONSTRAINT offered_pkey PRIMARY KEY (rowid);
ALTER TABLE ONLY public.openings
    ADD CONSTRAINT openings_pkey PRIMARY KEY ("position");
ALTER TABLE ONLY public.receipts
    ADD CONSTRAINT receipts_pkey PRIMARY KEY (message, author);
ALTER TABLE ONLY public.shredded
    ADD CONSTRAINT shredded_pkey PRIMARY KEY ("position");
CREATE INDEX checkpoints_split_part_rowid_idx ON public.checkpoints USING btree (((split_part(note, chr(10), 2))::bigint), rowid);
CREATE INDEX messages_name_idx ON public.messages USING btree (name) WHERE (name IS NOT NULL);
CREATE INDEX messages_substr_idx ON public.messages USING btree (substr(id, 1, 8));
