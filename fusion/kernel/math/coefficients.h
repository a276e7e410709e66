// Written by scripts/fit-coefficients. Each table is for f32, then f64, and z stands for r^2.
#ifndef HLO_FUSION_KERNEL_MATH_COEFFICIENTS_H
#define HLO_FUSION_KERNEL_MATH_COEFFICIENTS_H

// The parts of a constant, largest first, or a polynomial's coefficients, lowest first.
typedef struct hlo_series {
  int count;
  double at[28];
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

// erfc x = exp(-x^2) (1 + t P(t - 1/2)) / (1 + 2 x), for t = x / (x + 3), to 24.5 and 54.0 bits.
static const hlo_series ERFC[2] = {
    {10,
     {0x1.03148cp-1, -0x1.8df4d2p0, 0x1.5d408ap1, -0x1.b0fcd4p1, 0x1.797462p1, -0x1.86df82p0,
      0x1.879f6p-8, 0x1.499d3ep-1, -0x1.046d6ep-2, -0x1.14470ep-2}},
    {23, {0x1.03148b5f9261dp-1,   -0x1.8df4cdbd61a93p0,  0x1.5d40a2324c5a6p1,  -0x1.b0fdddbee47b4p1,
          0x1.79703b4382882p1,    -0x1.86984b2e0e42cp0,  0x1.23872146ee322p-7, 0x1.426c151d03d7cp-1,
          -0x1.2b789879e3161p-2,  -0x1.b58ad1727a391p-3, 0x1.b202e0fb17ba4p-3, 0x1.6ac3206d15c6ap-4,
          -0x1.17b4c8a0675bep-3,  -0x1.cbd739ee757cep-5, 0x1.69529b7a1a61bp-4, 0x1.9f384a0102331p-5,
          -0x1.bb93c5aa653ecp-5,  -0x1.9be6a1d9f6048p-5, 0x1.9e4d8fb646ae6p-6, 0x1.614ebf7e6b2ep-5,
          -0x1.ad4b93c10d41cp-11, -0x1.6c76e900d6145p-6, -0x1.1e607364b77f5p-7}},
};

// erf_inv x = x (sqrt(pi) / 2 + w P(w - 3)), for w = -log(1 - x^2), to 24.1 and 54.6 bits.
static const hlo_series ERF_INV[2] = {
    {10,
     {0x1.f75728p-3, -0x1.69e004p-10, -0x1.7ccc06p-10, 0x1.aef116p-13, -0x1.cb2c14p-19,
      -0x1.9fed2ap-19, 0x1.cfe9fp-22, 0x1.86bbaap-28, -0x1.e199acp-28, 0x1.17f79ep-31}},
    {24, {0x1.f7572654c901p-3,    -0x1.69df13faf5bfbp-10, -0x1.7cc83828acfdep-10,
          0x1.aee2b1a591f59p-13,  -0x1.d1541cf0c5c1p-19,  -0x1.9dd047d41ceb2p-19,
          0x1.ddde5cca33a85p-22,  0x1.c43ac7eb11ee5p-30,  -0x1.2227de045a6bdp-27,
          0x1.10d02df820625p-30,  0x1.5ae36210817c5p-35,  -0x1.9f8b7c032c363p-36,
          0x1.272c2a15647d9p-39,  0x1.c3c46be85aeb2p-43,  -0x1.23af4556635cep-44,
          0x1.1b3941aee11f5p-48,  0x1.ca027da82e91p-51,   -0x1.8ba113b93461ep-53,
          0x1.293b334564d8bp-58,  0x1.9d135c2054559p-59,  -0x1.8704223204e2cp-62,
          -0x1.fd4ebe4b0eaebp-67, 0x1.5783762782466p-68,  -0x1.df83630749dedp-73}},
};

// erf_inv x = sqrt w + P(sqrt w - 4), to 21.6 and 50.2 bits.
static const hlo_series ERF_INV_TAIL[2] = {
    {7,
     {-0x1.481f92p-3, 0x1.3709f6p-7, 0x1.41d206p-10, -0x1.edfc94p-11, 0x1.540abp-13,
      -0x1.68780cp-13, 0x1.c00b7cp-18}},
    {25, {-0x1.481f8bb2dc157p-3,  0x1.372133eee8faap-7,   0x1.489feee3c7614p-10,
          -0x1.bfc3d011417f5p-11, 0x1.359eeb7ee8601p-12,  -0x1.61bcb2119c37p-14,
          0x1.6609224d8686bp-16,  -0x1.334fa192d8a89p-18, 0x1.3a7f1afa0e591p-21,
          0x1.510c2f5bcd2edp-23,  -0x1.6e4948a003928p-23, 0x1.692997abf94c7p-24,
          -0x1.d184367bdc18cp-26, 0x1.201c45bf2ef7fp-28,  0x1.5eb2fd829331ap-30,
          -0x1.4be7a6aa41018p-30, 0x1.fb19955989897p-32,  -0x1.7eabb20ce695fp-34,
          -0x1.ceefc50abf538p-37, 0x1.3125c67909641p-36,  -0x1.a86e7972560b3p-38,
          0x1.f53e82e1487dp-42,   0x1.95f03dc258b11p-42,  -0x1.0c1dcc063809dp-43,
          0x1.aa04b3af5d7dep-47}},
};

// lgamma(2 + x) = x P(x - 1/2), to 24.7 and 53.3 bits.
static const hlo_series LGAMMA[2] = {
    {11,
     {0x1.2383e8p-1, 0x1.1200fap-2, -0x1.6f0bb8p-5, 0x1.6465d6p-7, -0x1.9620a4p-9, 0x1.f94922p-11,
      -0x1.4265bp-12, 0x1.a8f5fp-14, -0x1.6e42b6p-15, 0x1.3e7a94p-16, -0x1.07a644p-18}},
    {25,
     {0x1.2383e809a67e8p-1,   0x1.1200f695b0ddep-2,  -0x1.6f0ca9a1c27d1p-5,  0x1.646ae6e416557p-7,
      -0x1.95b11573e0c78p-9,  0x1.f7e46163f9feap-11, -0x1.4a5d12cba0559p-12, 0x1.c135f717aa44cp-14,
      -0x1.3957c109e73bep-15, 0x1.bd7650193dde5p-17, -0x1.41359e7937deep-18, 0x1.d46b163243105p-20,
      -0x1.58a4fd33587d8p-21, 0x1.ff1834b6145d1p-23, -0x1.7cbb0f579e122p-24, 0x1.1b7b479ff60dcp-25,
      -0x1.ac2bb2bf6058ep-27, 0x1.52711db558e62p-28, -0x1.0298d37a59925p-29, 0x1.3bf78e3ce044ep-31,
      -0x1.83bec4c0d2d8ep-33, 0x1.fcc6628fbd997p-34, -0x1.36e16d33ab55p-34,  0x1.88347ad736e32p-36,
      -0x1.8493ee081d553p-39}},
};

// lgamma x = (x - 1/2) log x - x + log(2 pi) / 2 + r P(z), for r = 1 / x, to 24.0 and 51.9 bits.
static const hlo_series STIRLING[2] = {
    {3, {0x1.555554p-4, -0x1.6beep-9, 0x1.85152ap-11}},
    {9,
     {0x1.5555555555554p-4, -0x1.6c16c16bf95efp-9, 0x1.a01a00d1b2a1ep-11, -0x1.3812f577333abp-11,
      0x1.b921fa37ab081p-11, -0x1.f1f45b87dc2bcp-10, 0x1.7fbc17ce53ffdp-8, -0x1.319857bbc71d9p-6,
      0x1.31ffd58a79ef7p-5}},
};

// log(2 pi) / 2, as a sum.
static const hlo_series LOG_ROOT_TWO_PI[2] = {
    {1, {0x1.d67f1cp-1}},
    {1, {0x1.d67f1c864beb5p-1}},
};

// The positive zero of digamma, as a sum.
static const hlo_series DIGAMMA_ROOT[2] = {
    {2, {0x1.762d86p0, 0x1.ab5f2p-27}},
    {2, {0x1.762d86356be3fp0, 0x1.b86a722197829p-54}},
};

// digamma x = (x - root) (1 / (root x) + P(x - 2) / (x + 1)), to 24.3 and 53.1 bits.
static const hlo_series DIGAMMA[2] = {
    {12,
     {0x1.54656cp0, 0x1.649f6cp-3, -0x1.3b8ee6p-6, 0x1.975feep-9, -0x1.3499cp-11, 0x1.fafee8p-14,
      -0x1.cf6664p-16, 0x1.ce87dp-18, -0x1.021d96p-20, 0x1.306886p-24, -0x1.6fd0bep-23,
      0x1.de692cp-25}},
    {27,
     {0x1.54656c8e500ecp0,    0x1.649f7f61c56cdp-3,  -0x1.3b8e73e81d598p-6,  0x1.9745839207a05p-9,
      -0x1.34f83361295fcp-11, 0x1.0018a09f4fae6p-13, -0x1.c052c192a6997p-16, 0x1.96c9287fcded7p-18,
      -0x1.7a6017160211bp-20, 0x1.663c9896d11f3p-22, -0x1.5795e9582c43bp-24, 0x1.4ca55a34df772p-26,
      -0x1.444bac62ad309p-28, 0x1.3eef28781289p-30,  -0x1.3bd38a54d0363p-32, 0x1.2e695b3a3a82p-34,
      -0x1.1df1d2e90d126p-36, 0x1.646130a1d6486p-38, -0x1.ac95f00ec7f3bp-40, 0x1.83eee51c2effcp-45,
      0x1.c31e04b44f3b7p-45,  0x1.16c1c77fa3a95p-44, -0x1.b9039325cf8ccp-46, -0x1.4a1c00c504da1p-48,
      0x1.15bdd517c5019p-49,  0x1.e190e727619bbp-52, -0x1.35d9647e05427p-53}},
};

// digamma x = log x - r / 2 + z P(z), for r = 1 / x, to 21.5 and 47.9 bits.
static const hlo_series DIGAMMA_TAIL[2] = {
    {3, {-0x1.55554ep-4, 0x1.10cf78p-7, -0x1.dab382p-9}},
    {9,
     {-0x1.555555555553fp-4, 0x1.1111111099d8bp-7, -0x1.04103f62a79cep-8, 0x1.110ff60756d39p-8,
      -0x1.f01ab309695b2p-8, 0x1.54c205ef6459dp-6, -0x1.2fa66f523388dp-4, 0x1.08e7487f29531p-2,
      -0x1.16cdb4282c43p-1}},
};

// sin(pi r) / pi = r + r z P(z), to 27.2 and 61.2 bits.
static const hlo_series SIN_PI[2] = {
    {4, {-0x1.a51a5ap0, 0x1.9f993cp-1, -0x1.8607dp-3, 0x1.95019ap-6}},
    {8,
     {-0x1.a51a6625307d3p0, 0x1.9f9cb402bc428p-1, -0x1.86a8e4720a12p-3, 0x1.ac6805cc8300bp-6,
      -0x1.33816995daaafp-9, 0x1.3746a0f292486p-13, -0x1.d3e67626a2a9fp-18, 0x1.074097837b121p-22}},
};

// The Bernoulli numbers B(n) / n!, for n = 2, 4, 6, ...
static const hlo_series BERNOULLI[2] = {
    {6,
     {0x1.555556p-4, -0x1.6c16c2p-10, 0x1.1566acp-15, -0x1.bbd77ap-21, 0x1.66a8f2p-26,
      -0x1.22805ep-31}},
    {11,
     {0x1.5555555555555p-4, -0x1.6c16c16c16c17p-10, 0x1.1566abc011567p-15, -0x1.bbd779334ef0bp-21,
      0x1.66a8f2bf70ebep-26, -0x1.22805d644267fp-31, 0x1.d6db2c4e09162p-37, -0x1.7da4e1f79955cp-42,
      0x1.355871d652e9ep-47, -0x1.f57d968caacf1p-53, 0x1.967e1f09c376fp-58}},
};

// Entry n is n!, while that is finite.
static const float FACTORIALS_F32[] = {
    0x1p0,          0x1p0,         0x1p1,         0x1.8p2,        0x1.8p4,       0x1.ep6,
    0x1.68p9,       0x1.3bp12,     0x1.3bp15,     0x1.626p18,     0x1.baf8p21,   0x1.308a8p25,
    0x1.c8cfcp28,   0x1.7328ccp32, 0x1.44c3b2p36, 0x1.307778p40,  0x1.307778p44, 0x1.437eeep48,
    0x1.6beeccp52,  0x1.b02b94p56, 0x1.0e1b3cp61, 0x1.6283bep65,  0x1.e77526p69, 0x1.5e5c34p74,
    0x1.06c526p79,  0x1.9a940cp83, 0x1.4d984ap88, 0x1.19787ep93,  0x1.ec92dep97, 0x1.be6518p102,
    0x1.a27ec6p107, 0x1.956adp112, 0x1.956adp117, 0x1.a21628p122, 0x1.bc378ap127};

// Entry n is n!, while that is finite.
static const double FACTORIALS_F64[] = {0x1p0,
                                        0x1p0,
                                        0x1p1,
                                        0x1.8p2,
                                        0x1.8p4,
                                        0x1.ep6,
                                        0x1.68p9,
                                        0x1.3bp12,
                                        0x1.3bp15,
                                        0x1.626p18,
                                        0x1.baf8p21,
                                        0x1.308a8p25,
                                        0x1.c8cfcp28,
                                        0x1.7328ccp32,
                                        0x1.44c3b28p36,
                                        0x1.30777758p40,
                                        0x1.30777758p44,
                                        0x1.437eeecd8p48,
                                        0x1.6beecca73p52,
                                        0x1.b02b930689p56,
                                        0x1.0e1b3be415ap61,
                                        0x1.6283be9b5c62p65,
                                        0x1.e77526159f06cp69,
                                        0x1.5e5c335f8a4cep74,
                                        0x1.06c52687a7b9ap79,
                                        0x1.9a940c33f6121p83,
                                        0x1.4d9849ea37eebp88,
                                        0x1.19787e5d9f316p93,
                                        0x1.ec92dd23d6967p97,
                                        0x1.be6518687a785p102,
                                        0x1.a27ec6e1f2d0dp107,
                                        0x1.956ad0aae33a4p112,
                                        0x1.956ad0aae33a4p117,
                                        0x1.a21627303a541p122,
                                        0x1.bc3789a33df96p127,
                                        0x1.e5dcbe8a8bc8cp132,
                                        0x1.114c2b2deea0fp138,
                                        0x1.3c0011ed1bea1p143,
                                        0x1.774015499125fp148,
                                        0x1.c95619f1a8e64p153,
                                        0x1.1dd5d037098fep159,
                                        0x1.6e39f2c684406p164,
                                        0x1.e0ac0ea48d948p169,
                                        0x1.42f399d68f1fcp175,
                                        0x1.bc0ef38704cbbp180,
                                        0x1.383a833aef5f3p186,
                                        0x1.c0d41ca4b818ep191,
                                        0x1.499bc508f7324p197,
                                        0x1.ee69a78d72cb6p202,
                                        0x1.7a88e4484be3bp208,
                                        0x1.27baf2587b49ep214,
                                        0x1.d751f23d047dcp219,
                                        0x1.7ef294d193a63p225,
                                        0x1.3d20e33d8e45ap231,
                                        0x1.0b93bfbbf00acp237,
                                        0x1.cbe5f18b04928p242,
                                        0x1.92693359a4003p248,
                                        0x1.6665b1bbd6102p254,
                                        0x1.44cc291239feap260,
                                        0x1.2b6c35dccd76cp266,
                                        0x1.18b5727f009f5p272,
                                        0x1.0b8cf1210c97ep278,
                                        0x1.0330899804332p284,
                                        0x1.fe478ee34844ap289,
                                        0x1.fe478ee34844ap295,
                                        0x1.0320568f6ab2ep302,
                                        0x1.0b395943e6087p308,
                                        0x1.17c0097314d0dp314,
                                        0x1.293c0a0a461dep320,
                                        0x1.4074bad313983p326,
                                        0x1.5e7fac56dd6e8p332,
                                        0x1.84d5a3305da69p338,
                                        0x1.b5705796695b6p344,
                                        0x1.f2f423e7902c4p350,
                                        0x1.207524c1df599p357,
                                        0x1.5209471331bdp363,
                                        0x1.916b0466cb107p369,
                                        0x1.e2f4c14bac4fcp375,
                                        0x1.264d25ca1d009p382,
                                        0x1.6b473aa57bcccp388,
                                        0x1.c619094edabffp394,
                                        0x1.1f5bd7e3e66d7p401,
                                        0x1.702dac9bff3c4p407,
                                        0x1.dd7b3bda4f022p413,
                                        0x1.3958df4743d96p420,
                                        0x1.a02a088aa61cbp426,
                                        0x1.179c3dbd279b5p433,
                                        0x1.7c1863ed21d72p439,
                                        0x1.0550c4b30743ep446,
                                        0x1.6b645188f61a6p452,
                                        0x1.ff0512a89a152p458,
                                        0x1.6b4d9b43dd8bp465,
                                        0x1.051fc798c73bfp472,
                                        0x1.7b722e0a01831p478,
                                        0x1.16a7d9cf591c4p485,
                                        0x1.9da1274fc845fp491,
                                        0x1.3638dd7bd6347p498,
                                        0x1.d62e2fafb0a78p504,
                                        0x1.67fb5c8283404p511,
                                        0x1.166c698cf183bp518,
                                        0x1.b30964ec395dcp524,
                                        0x1.574569a26544p531,
                                        0x1.118b502d68b23p538,
                                        0x1.b83c3509147ecp544,
                                        0x1.65b0eb1760a7p551,
                                        0x1.256b20d92d49p558,
                                        0x1.e5f96e67b300ep564,
                                        0x1.963e824aafa2cp571,
                                        0x1.56c4bdef04315p578,
                                        0x1.23e389bd8992p585,
                                        0x1.f5af14bdc472fp591,
                                        0x1.b30dd3fc905bap598,
                                        0x1.7cac197cfe503p605,
                                        0x1.500fee805882dp612,
                                        0x1.2b4e306a4ed48p619,
                                        0x1.0ce83f7f82d2fp626,
                                        0x1.e764f3171d1e4p632,
                                        0x1.bd824633209dbp639,
                                        0x1.9ab418b722116p646,
                                        0x1.7dd36efa41ac2p653,
                                        0x1.65f6380a9d916p660,
                                        0x1.5262c0fa08f37p667,
                                        0x1.42861fee5088p674,
                                        0x1.35ece2af0162bp681,
                                        0x1.2c3d7b998957ap688,
                                        0x1.25340ab3f01f9p695,
                                        0x1.209f3a89205f1p702,
                                        0x1.1e5dfc140e1e5p709,
                                        0x1.1e5dfc140e1e5p716,
                                        0x1.209ab80c363a9p723,
                                        0x1.251d22ec67138p730,
                                        0x1.2bfbd1bdf17dfp737,
                                        0x1.355bb04be109ep744,
                                        0x1.4171452ed7d44p751,
                                        0x1.5082946d09f23p758,
                                        0x1.62e9b88b007d7p765,
                                        0x1.79185413b0855p772,
                                        0x1.939c09fd12eebp779,
                                        0x1.b3243ac4d8695p786,
                                        0x1.d88957d1c3026p793,
                                        0x1.026b1c06b6a55p801,
                                        0x1.1ca9fcdf65321p808,
                                        0x1.3bcc9487d4439p815,
                                        0x1.60ce8defbf238p822,
                                        0x1.8ce85fadb707ep829,
                                        0x1.c19f3c62c956fp836,
                                        0x1.006cd07056d39p844,
                                        0x1.267cf76103b7p851,
                                        0x1.54807e082c4b9p858,
                                        0x1.8c5d92b5839p865,
                                        0x1.d07da7ecb62ccp872,
                                        0x1.11fa1e0c9f746p880,
                                        0x1.455903aefd5a3p887,
                                        0x1.84e466672ad5dp894,
                                        0x1.d3e2cb341f894p901,
                                        0x1.1b4a51088f182p909,
                                        0x1.594292c26e656p916,
                                        0x1.a77ba8027b686p923,
                                        0x1.055e51b1882a7p931,
                                        0x1.44ab297a8724bp938,
                                        0x1.95d5f3d928edep945,
                                        0x1.fe771cb7257b3p952,
                                        0x1.4307602be5b7fp960,
                                        0x1.9b5b6477e6884p967,
                                        0x1.07868c5ccfaf4p975,
                                        0x1.53b370efa3b7fp982,
                                        0x1.b88cb676c8529p989,
                                        0x1.1f63cb077cadep997,
                                        0x1.7932fa79d3a43p1004,
                                        0x1.f2054eb4d96ecp1011,
                                        0x1.4ab7864418639p1019};

// I1(r) = r (1/2 + z P(z)), to 27.8 and 55.6 bits.
static const hlo_series BESSEL[2] = {
    {9,
     {0x1p-4, 0x1.555552p-9, 0x1.c71d02p-15, 0x1.6c0f1p-21, 0x1.84bd5ep-28, 0x1.255aa6p-35,
      0x1.656c7cp-43, 0x1.b5cddcp-52, 0x1.84f72ep-59}},
    {14,
     {0x1p-4, 0x1.5555555555561p-9, 0x1.c71c71c71c2f5p-15, 0x1.6c16c16c1ee5fp-21,
      0x1.845c8a0be77e6p-28, 0x1.27e4fb8980e48p-35, 0x1.522a42585c0a4p-43, 0x1.2c9771c43d5adp-51,
      0x1.ab7fda66df2fap-60, 0x1.f19509c27587ap-69, 0x1.e12bd152ea9a3p-78, 0x1.944027fb903fcp-87,
      0x1.e19aa4c2b2945p-97, 0x1.08363697baba3p-105}},
};

// I1(x) exp(-x) = P(16 / x - 1) / sqrt x, to 26.5 and 54.5 bits.
static const hlo_series BESSEL_TAIL[2] = {
    {6,
     {0x1.8ebe78p-2, -0x1.3f7972p-7, -0x1.cba202p-13, -0x1.f6feb6p-17, -0x1.0d85e2p-19,
      -0x1.cf9948p-22}},
    {23, {0x1.8ebe783a8403p-2,    -0x1.3f796198ee602p-7,  -0x1.cbc54df1e00a3p-13,
          -0x1.f89c2309e9e3ep-17, -0x1.ec8e11be6bb68p-20, -0x1.7613727c9c897p-22,
          -0x1.ad8b8fb12d1a8p-24, -0x1.727f206e8dcf5p-25, -0x1.91d8a88f40fffp-26,
          -0x1.2107b836fc88dp-27, 0x1.d58c1e11acc85p-28,  0x1.dfebf72e5354cp-27,
          0x1.819066c852673p-28,  -0x1.006f0d9f1d0b2p-27, -0x1.e1c0e9fd21b62p-28,
          0x1.aba3fac5f2ab3p-29,  0x1.4c64a10452038p-28,  -0x1.28a589128ccc4p-30,
          -0x1.3ded9d6ca307cp-29, 0x1.2b58516b1bd47p-32,  0x1.7f5d4078637eap-31,
          -0x1.36f13eddf2b3dp-35, -0x1.b097b7fc2eb01p-34}},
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
