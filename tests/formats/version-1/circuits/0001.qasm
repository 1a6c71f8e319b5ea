OPENQASM 2.0;
include "qelib1.inc";
// text: "Owls hunt mice."
// postselect: {"0": 0, "1": 0}
// outputs: [2]
qreg q[2];
creg post[2];
creg out[1];
rx(1.1083493614313025) q[0];
rz(4.583556711157697) q[0];
rx(0.2896441698381048) q[0];
cx q[0], q[1];
rx(-2.021166248541765) q[0];
measure q[0] -> post[0];
reset q[0];
rx(1.3551845303186316) q[0];
rz(4.43038080315233) q[0];
rx(2.119997960195452) q[0];
cx q[0], q[1];
rx(-1.989001463829525) q[0];
rx(2.021166248541765) q[1];
measure q[0] -> post[1];
measure q[1] -> out[0];
