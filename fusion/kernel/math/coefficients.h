// Written by scripts/fit-coefficients. Each table is for f32, then f64, and z stands for r^2.
#ifndef HLO_FUSION_KERNEL_MATH_COEFFICIENTS_H
#define HLO_FUSION_KERNEL_MATH_COEFFICIENTS_H

// The parts of a constant, largest first, or a polynomial's coefficients, lowest first.
typedef struct hlo_series {
  int count;
  double at[24];
} hlo_series;

// log 2, as a sum.
static const hlo_series LN_2[2] = {
    {2, {0x1.62e42ep-1, 0x1.efa39ep-25}},
    {2, {0x1.62e42fefa39efp-1, 0x1.abc9e3b39803fp-56}},
};

// log10 2, as a sum.
static const hlo_series LOG10_2[2] = {
    {2, {0x1.344134p-2, 0x1.09f7ap-26}},
    {2, {0x1.34413509f79fep-2, 0x1.e623e2566b02ep-55}},
};

// pi / 2, as a sum.
static const hlo_series HALF_PI[2] = {
    {3, {0x1.921fb4p0, 0x1.4442dp-24, 0x1.84698ap-48}},
    {3, {0x1.921fb54442d18p0, 0x1.1a62633145c06p-54, 0x1.c1cd129024e09p-107}},
};

// 1 / 12, as a sum.
static const hlo_series TWELFTH[2] = {
    {2, {0x1.555554p-4, 0x1.555556p-28}},
    {2, {0x1.5555555555555p-4, 0x1.5555555555555p-58}},
};

// exp r = 1 + r P(r), to 23.3 and 57.6 bits.
static const hlo_series EXP[2] = {
    {5, {0x1.fffff6p-1, 0x1.fffdc4p-2, 0x1.555a7ap-3, 0x1.573acep-5, 0x1.0fa386p-7}},
    {11,
     {0x1p0, 0x1.000000000000cp-1, 0x1.555555555551bp-3, 0x1.555555554fe59p-5, 0x1.111111111fa15p-7,
      0x1.6c16c185ee646p-10, 0x1.a01a015587441p-13, 0x1.a0199603d82e8p-16, 0x1.71dec61c567b4p-19,
      0x1.28b0b201c999p-22, 0x1.ae14986273112p-26}},
};

// expm1 r = r + r^2 P(r), to 26.0 and 55.5 bits.
static const hlo_series EXPM1[2] = {
    {5, {0x1.fffffep-2, 0x1.5554bp-3, 0x1.555716p-5, 0x1.12279ep-7, 0x1.6b7376p-10}},
    {10,
     {0x1.0000000000005p-1, 0x1.555555555553bp-3, 0x1.5555555552101p-5, 0x1.1111111118834p-7,
      0x1.6c16c17f336c1p-10, 0x1.a01a0177f3ccbp-13, 0x1.a019a6914bad5p-16, 0x1.71de80fa2ab51p-19,
      0x1.28a2a1b4380c2p-22, 0x1.ae77aa79097b3p-26}},
};

// sinh r = r + r z P(z), to 26.1 and 61.6 bits.
static const hlo_series SINH[2] = {
    {2, {0x1.5554bp-3, 0x1.1227ap-7}},
    {5,
     {0x1.5555555555559p-3, 0x1.111111110f652p-7, 0x1.a01a01b0053f2p-13, 0x1.71ddf80a06ee6p-19,
      0x1.af5f36d44e4e4p-26}},
};

// cosh r = 1 + z P(z), to 33.2 and 58.0 bits.
static const hlo_series COSH[2] = {
    {3, {0x1p-1, 0x1.5554e4p-5, 0x1.6d5152p-10}},
    {5,
     {0x1.000000000000bp-1, 0x1.5555555550259p-5, 0x1.6c16c18542318p-10, 0x1.a0199781434b6p-16,
      0x1.28af86d32286bp-22}},
};

// r coth(r / 2) = 2 + z P(z), to 28.7 and 60.0 bits.
static const hlo_series COTH[2] = {
    {2, {0x1.55551ep-3, -0x1.6aa3d6p-9}},
    {5,
     {0x1.555555555553ep-3, -0x1.6c16c16bebc1ep-9, 0x1.1566aaf21adap-14, -0x1.bbd41bb2bac0bp-20,
      0x1.6376488870685p-25}},
};

// tanh r = r + r z P(z), to 24.1 and 57.7 bits.
static const hlo_series TANH[2] = {
    {2, {-0x1.554fecp-2, 0x1.0c80a8p-3}},
    {6,
     {-0x1.55555555554bcp-2, 0x1.11111110e0973p-3, -0x1.ba1ba116b72edp-5, 0x1.664ec9cba50c6p-6,
      -0x1.223c701c1ff7ap-7, 0x1.c382f62e1985ap-9}},
};

// erf x = -expm1(-x - x P(x)), to 24.1 and 54.2 bits.
static const hlo_series ERF[2] = {
    {8,
     {0x1.06ebbp-3, 0x1.45f272p-1, 0x1.a52aeep-4, -0x1.3d0f5cp-6, 0x1.0518dcp-12, 0x1.3ff8b4p-10,
      -0x1.8426cap-12, 0x1.49636cp-15}},
    {24, {0x1.06eba8214db67p-3,   0x1.45f306dc9c91bp-1,   0x1.a4f4e2a1a347ep-4,
          -0x1.3966858e70a88p-6,  -0x1.b6b6adc111aeap-13, 0x1.bca69c51ad89dp-10,
          -0x1.35669d967d4c8p-11, 0x1.b2c3645daac6ep-16,  0x1.0e1a5e1824826p-14,
          -0x1.ef7d92a3cab1cp-16, 0x1.a1664ddb98876p-19,  0x1.ad6b194aec96dp-19,
          -0x1.19441041c50e6p-19, 0x1.484b509113c1dp-21,  -0x1.28ab02bae96d4p-25,
          -0x1.dd33e3721ecf6p-25, 0x1.0a14e7881b079p-25,  -0x1.4f83e903f0c95p-27,
          0x1.26514e2a80c6ep-29,  -0x1.75bbce1e9a32bp-32, 0x1.53e30c6a380abp-35,
          -0x1.a5fec1c546e42p-39, 0x1.412f2e59743ccp-43,  -0x1.c4bb3a1f89672p-49}},
};

// 2 atanh r = 2 r + r z P(z), to 28.3 and 55.8 bits.
static const hlo_series LOG[2] = {
    {3, {0x1.5555b4p-1, 0x1.992ac8p-2, 0x1.36e8bcp-2}},
    {7,
     {0x1.5555555555774p-1, 0x1.99999998f12dap-2, 0x1.249249b1e142dp-2, 0x1.c71c018892336p-3,
      0x1.7474dda66d4a1p-3, 0x1.3853308fd8643p-3, 0x1.3abbc04275d8bp-3}},
};

// 2 atanh(r / 2) = r + r z (1 / 12 + z P(z)), to 34.5 and 69.0 bits.
static const hlo_series LONG_LOG[2] = {
    {3, {0x1.999a9ep-7, 0x1.241acep-9, 0x1.e8d524p-12}},
    {8,
     {0x1.9999999999968p-7, 0x1.2492492498d2dp-9, 0x1.c71c71bc7a443p-12, 0x1.745d1bc1e288ap-14,
      0x1.3b129947df9e8p-16, 0x1.1139ff053f4acp-18, 0x1.dad35f56033e4p-21, 0x1.01747d9e2554ap-22}},
};

// sin r = r + r z P(z), to 27.8 and 57.8 bits.
static const hlo_series SIN[2] = {
    {3, {-0x1.555544p-3, 0x1.1106dp-7, -0x1.99214p-13}},
    {6,
     {-0x1.5555555555548p-3, 0x1.111111110f76p-7, -0x1.a01a019bf2b7ap-13, 0x1.71de355fa46d5p-19,
      -0x1.ae5e54ffce7d4p-26, 0x1.5d8e6226d3873p-33}},
};

// cos r = 1 + z P(z), to 24.5 and 53.8 bits.
static const hlo_series COS[2] = {
    {3, {-0x1.ffffaep-2, 0x1.553da4p-5, -0x1.6429cp-10}},
    {6,
     {-0x1.fffffffffff96p-2, 0x1.555555554f07p-5, -0x1.6c16c16407c7dp-10, 0x1.a019f81aa01cfp-16,
      -0x1.27df455579434p-22, 0x1.1b8b6b1d34f7fp-29}},
};

// r cot r = 1 + z P(z), to 27.2 and 57.1 bits.
static const hlo_series COT[2] = {
    {4, {-0x1.555542p-2, -0x1.6c28fap-6, -0x1.12be94p-9, -0x1.046d88p-12}},
    {9,
     {-0x1.555555555556bp-2, -0x1.6c16c16c116b9p-6, -0x1.1566abc3b4d9ap-9, -0x1.bbd776c2e3f18p-13,
      -0x1.66a96931fa815p-16, -0x1.2272d09a7fa0dp-19, -0x1.d8c1e66e7184dp-23,
      -0x1.6949d326edb41p-26, -0x1.aa4f7204f0026p-29}},
};

// asin r = r + r z P(z), to 27.6 and 55.9 bits.
static const hlo_series ASIN[2] = {
    {5, {0x1.5555c8p-3, 0x1.330206p-4, 0x1.747b72p-5, 0x1.8c415ap-6, 0x1.5959aap-5}},
    {12,
     {0x1.555555555539p-3, 0x1.333333336e80fp-4, 0x1.6db6db427a4f8p-5, 0x1.f1c72c38fb342p-6,
      0x1.6e89f440197a7p-6, 0x1.1c6be1a687738p-6, 0x1.c6fdc1aaa5333p-7, 0x1.8ec2fca604435p-7,
      0x1.abcf5cd7c44efp-8, 0x1.3ff4a990b2879p-6, -0x1.09d32833a0d94p-6, 0x1.056d6c8139f2bp-5}},
};

// 2 asin(r / 2) = r + r z P(z), to 25.9 and 55.8 bits.
static const hlo_series ACOS[2] = {
    {7,
     {0x1.555696p-5, 0x1.32ba86p-8, 0x1.7cef08p-11, 0x1.0cbae8p-14, 0x1.3b18f8p-14, -0x1.7b0ecep-16,
      0x1.c7c014p-18}},
    {18,
     {0x1.5555555555353p-5, 0x1.333333337aab6p-8, 0x1.6db6db35cfe7ep-11, 0x1.f1c732b665a47p-14,
      0x1.6e88fa2ab926fp-16, 0x1.1c8432ff10e43p-18, 0x1.c3c2a6d4ec2a4p-21, 0x1.b59d06ace9602p-23,
      -0x1.ee1bbfdebe4f5p-27, 0x1.5bd8cc6d6a4cap-24, -0x1.496e725d05f86p-24, 0x1.154dd685733c9p-24,
      -0x1.54960b2a662cep-25, 0x1.3b47faae89eecp-26, -0x1.a4732b7c7184p-28, 0x1.8227eb53771f2p-30,
      -0x1.b50c261b0550cp-33, 0x1.d6ebb695708d6p-37}},
};

// atan r = r + r z P(z), to 25.8 and 57.5 bits.
static const hlo_series ATAN[2] = {
    {8,
     {-0x1.5554dcp-2, 0x1.9978eep-3, -0x1.230abp-3, 0x1.b4dfdcp-4, -0x1.3553f4p-4, 0x1.61f756p-5,
      -0x1.0c23fep-6, 0x1.7ec1c4p-9}},
    {20,
     {-0x1.5555555555526p-2, 0x1.99999999955b4p-3,  -0x1.249249237f57dp-3,  0x1.c71c717fcf76cp-4,
      -0x1.745d11ae74c4fp-4, 0x1.3b13669a29d18p-4,  -0x1.110e5126faca4p-4,  0x1.e1bba66bf96ccp-5,
      -0x1.ae5e72c03aba6p-5, 0x1.82dad79a8374dp-5,  -0x1.59a3ff235644p-5,   0x1.2c2e5cbf76fcdp-5,
      -0x1.e9fa0d6f21606p-6, 0x1.683cc93ceceebp-6,  -0x1.c78fccc766f4bp-7,  0x1.d7b926ecf5435p-8,
      -0x1.7a3999f8427d3p-9, 0x1.b3faca8e051d5p-11, -0x1.3f364c30009c4p-13, 0x1.bbed9daad02f7p-17}},
};

// cbrt x = P(x), as a first guess, to 10.4 and 7.5 bits.
static const hlo_series CBRT[2] = {
    {6,
     {0x1.b189ccp-2, 0x1.030732p0, -0x1.613d9cp-1, 0x1.52aba4p-2, -0x1.58cefap-4, 0x1.18d70ap-7}},
    {4, {0x1.f76081db675f8p-2, 0x1.66e7dba8cc183p-1, -0x1.c6d9755a11174p-3, 0x1.0322487f26191p-5}},
};

// Entry i is 2^(-6 + 8 i) / (2 pi), less the nearest integer, to 24 binary places.
static const float TURNS_F32[] = {
    0x1.45f4p-9,    -0x1.7419f4p-2, -0x1.9f248p-6, -0x1.f246c8p-2, 0x1.b9391p-2,   0x1.391054p-2,
    0x1.1054a8p-2,  0x1.529fcp-4,   0x1.4fe138p-3, -0x1.ec54p-7,   0x1.3abe9p-3,   0x1.5f47d4p-2,
    -0x1.705658p-3, -0x1.59644p-5,  0x1.a6ee08p-3, -0x1.11f928p-3, -0x1.f924e8p-3, -0x1.24eb5p-3,
    0x1.8a5664p-2,  -0x1.a99b1p-2,  -0x1.9b0efp-2, 0x1.e21c8p-3,   0x1.0e4108p-2};

// Entry i is 2^(-24 + 8 i) / (2 pi), less the nearest integer, to 48 binary places.
static const double TURNS_F64[] = {
    0x1.45f308p-27,       0x1.45f306ep-19,      0x1.45f306dcap-11,    0x1.45f306dc9c88p-3,
    -0x1.067c91b1bbecp-2, 0x1.836e4e441528p-2,  -0x1.236377d5ac08p-3, -0x1.b1bbead603d8p-2,
    -0x1.bbead603d8a8p-2, 0x1.529fc2757dp-6,    0x1.29fc2757d1f4p-2,  0x1.fc2757d1f534p-2,
    0x1.3abe8fa9a6ep-5,   -0x1.505c1596448p-3,  -0x1.70565911f92p-5,  0x1.f534ddc0db64p-2,
    0x1.34ddc0db6294p-2,  0x1.bb81b6c52b3p-3,   0x1.c0db6295993cp-2,  0x1.b6c52b327888p-3,
    -0x1.3ad4cd8778ep-3,  -0x1.6a66c3bc6fcp-2,  0x1.993c439042p-2,    0x1.3c439041fe5p-2,
    0x1.0e4107f9459p-4,   -0x1.bef806ba715p-4,  0x1.07f9458eaf8p-4,   0x1.fe5163abdebcp-2,
    -0x1.ae9c5421443cp-2, 0x1.63abdebbc56p-2,   -0x1.508510ea792p-4,  -0x1.0a21d4f246ep-5,
    -0x1.443a9e48db9p-2,  -0x1.d4f246dc8e2p-5,  0x1.61b7246e3a44p-2,  0x1.b7246e3a424cp-2,
    -0x1.b7238b7b6458p-3, 0x1.b8e909374b8p-4,   -0x1.c5bdb22d1ff8p-2, -0x1.bdb22d1ff9b8p-2,
    -0x1.b22d1ff9b6dp-2,  0x1.d2e006492eecp-2,  -0x1.1ff9b6d115f8p-2, 0x1.924bba8274p-8,
    -0x1.b6d115f62e6cp-2, 0x1.2eea09d1921cp-2,  -0x1.15f62e6de3p-2,   -0x1.f62e6de301e4p-2,
    0x1.d1921cfe1decp-2,  0x1.921cfe1deb1cp-2,  -0x1.e301e214e35p-2,  0x1.fc3bd639625p-3,
    -0x1.e214e34ed658p-2, 0x1.eb1cb129a74p-2,   -0x1.c69dacb1823p-3,  0x1.62534e7dd108p-3,
    0x1.29a73ee88234p-2,  0x1.a73ee88235f4p-2,  -0x1.822efb9415ap-3,  -0x1.177dca0ad144p-2,
    0x1.046bea5d7688p-3,  -0x1.ca0ad144bb7cp-2, 0x1.f52ebb4484e8p-2,  0x1.2ebb4484e99cp-2,
    -0x1.44bb7b16639p-2,  -0x1.76f62cc71fbp-3,  0x1.09d338e04d68p-3,  0x1.d338e04d68cp-3,
    0x1.9c7026b45f8p-2,   0x1.c09ad17df9p-4,    0x1.35a2fbf209cp-5,   -0x1.4ba081bec67p-2,
    0x1.7df904e6476p-4,   -0x1.037d8cdc539p-3,  -0x1.bec66e29c67cp-2, 0x1.3991d6398354p-2,
    0x1.91d639835338p-2,  0x1.d639835339f4p-2,  -0x1.c67cacc60b64p-2, 0x1.835339f49c84p-2,
    -0x1.598c16c6f74p-3,  -0x1.8c16c6f740e8p-3, 0x1.f49c845f8bbcp-2,  0x1.3908bf177bfp-3,
    0x1.08bf177bf25p-3,   0x1.7e2ef7e4a0fp-4,   -0x1.d1081b5f138p-4,  -0x1.081b5f13802p-4,
    0x1.f9283b1ff898p-2,  0x1.283b1ff898p-2,    0x1.d8ffc4bfffp-5,    -0x1.c00ed00043f8p-3,
    -0x1.da00087e9ap-8,   0x1.2fffbc0b302p-3,   -0x1.0fd33f808p-13,   -0x1.0fd33f80868p-5,
    -0x1.fa67f010d0fp-2,  0x1.980fef2f118cp-2,  0x1.fde5e2316b8p-7,   -0x1.0d0ee74a5f4p-6,
    -0x1.a1dce94beb28p-3, -0x1.dce94beb25cp-3,  0x1.8b5a0a6d1f6cp-2,  -0x1.4beb25c1259p-3,
    -0x1.f592e092c98p-2,  -0x1.92e092c9813p-2,  0x1.1f6d367ecf28p-2,  -0x1.25930261b068p-3,
    0x1.367ecf27cb08p-2,  -0x1.8130d834f648p-2, -0x1.30d834f648bp-2,  -0x1.b069ec91617p-3,
    -0x1.a7b24585cep-5,   -0x1.ec916173813p-3,  0x1.b74f463f66ap-2,   -0x1.61738132c34p-3,
    -0x1.738132c34028p-3, -0x1.c09961a015d4p-2, -0x1.32c3402ba518p-3, -0x1.61a015d28ad8p-2,
    -0x1.a015d28ad844p-2, -0x1.5d28ad84538p-6,  -0x1.d28ad8453814p-2, 0x1.7527bac7ebe4p-2,
    0x1.27bac7ebe5fp-2,   -0x1.14e050683a1p-4,  -0x1.38141a0e84c4p-2, -0x1.41a0e84c2f8p-6,
    -0x1.a0e84c2f8c8p-6,  0x1.f17b3d0739f8p-2,  0x1.7b3d0739f78cp-2,  -0x1.85f18c10eb58p-3,
    0x1.0739f78a5294p-2,  -0x1.8c10eb5ada28p-3, 0x1.f78a5292ea6cp-2,  -0x1.d6b5b456501p-4,
    -0x1.ad6d159404ap-2,  -0x1.6d159404a05p-2,  -0x1.159404a04eep-2,  -0x1.9404a04ee074p-2,
    -0x1.2813b81ca9p-8,   -0x1.409dc0e545fp-3,  -0x1.3b81ca8bdeap-4};

#endif
