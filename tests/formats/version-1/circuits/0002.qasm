OPENQASM 2.0;
include "qelib1.inc";
// text: "Owls sleep."
// postselect: {"0": 0}
// outputs: [1]
qreg q[2];
creg post[1];
creg out[1];
rx(1.1083493614313025) q[0];
rz(4.583556711157697) q[0];
rx(0.2896441698381048) q[0];
cx q[0], q[1];
rx(-1.8010436907020928) q[0];
rx(1.8010436907020928) q[1];
measure q[0] -> post[0];
measure q[1] -> out[0];
