OPENQASM 2.0;
include "qelib1.inc";
// text: "Herons wait."
// postselect: {"0": 0}
// outputs: [1]
qreg q[2];
creg post[1];
creg out[1];
rx(1.3445320546127348) q[0];
rz(4.407195948963771) q[0];
rx(0.17418332160980457) q[0];
cx q[0], q[1];
rx(-1.8288975993722145) q[0];
rx(1.8288975993722145) q[1];
measure q[0] -> post[0];
measure q[1] -> out[0];
