# The English half of the translation experiment. It shares no word with spanish-farm.lex.
cat, dog, wolf, horse, owl, cow, goat, hen : N
black, white, old, small : N/N
the : NP/N
us, you : NP

sleeps, runs, eats, waits : S[dcl]\NP
sleep, run, eat, wait : S[b]\NP
sees, chases, fears, follows, bites : (S[dcl]\NP)/NP
see, chase, fear, follow, bite : (S[b]\NP)/NP

does not : (S[dcl]\NP)/(S[b]\NP)
never : (S[dcl]\NP)/(S[dcl]\NP)
