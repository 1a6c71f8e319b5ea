# The Spanish half of the translation experiment. Agreement in gender is not checked.
gato, perro, lobo, caballo, lechuza, vaca, cabra, gallina : N
negro, negra, blanco, blanca, viejo, vieja, pequeño, pequeña : N\N
el, la : NP/N

# An object takes "a", or else it is a pronoun before the verb: "el perro nos ve".
a : PP/NP
al : PP/N
nos, te : Clitic

# The subject may follow its verb: "duerme el gato", "nos ve el perro".
duerme, corre, come, espera : S\NP | S/NP
ve, persigue, teme, sigue, muerde : (S\NP)/PP | (S\NP)\Clitic | (S/NP)\Clitic

no, nunca : (S\NP)/(S\NP) | (S/NP)/(S/NP)
