OPENQASM 2.0;
include "qelib1.inc";
// text: "Foxes hunt fish."
// postselect: {"0": 0, "1": 0}
// outputs: [2]
qreg q[2];
creg post[2];
creg out[1];
rx(1.265212877426616) q[0];
rz(4.413568042317246) q[0];
rx(0.14682996850838756) q[0];
cx q[0], q[1];
rx(-2.021166248541765) q[0];
measure q[0] -> post[0];
reset q[0];
rx(1.1266338018533526) q[0];
rz(4.52231796136726) q[0];
rx(2.21652548260046) q[0];
cx q[0], q[1];
rx(-1.989001463829525) q[0];
rx(2.021166248541765) q[1];
measure q[0] -> post[1];
measure q[1] -> out[0];
