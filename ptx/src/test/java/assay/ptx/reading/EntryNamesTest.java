package assay.ptx.reading;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import assay.ptx.ModuleSyntax;
import assay.reference.BadInputException;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** The symbols are nvcc's. */
class EntryNamesTest {
  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          _Z4gemvI6__halffEvPKT_S3_PS1_ii | gemv<__half, float> | gemv<half,float>(const half*, int) | gemv<half, half>
          _Z4gemvI6__halffEvPKT_S3_PS1_ii | gemv<__half, float> | ::gemv<half> | gemv<half, float, 4>
          _Z1vItLj16ELb1ELln3EEvPT_ | v<unsigned short, 16, true, -3> | v<std::uint16_t, 0x10u, 1, -3L> | v<int16_t, 16>
          _Z1vItLj16ELb1ELln3EEvPT_ | v<unsigned short, 16, true, -3> | v<short unsigned int, 16> | v<uint16_t, 16, false>
          _Z2enI6__halfLi0EEvv | en<__half, 0> | en<struct __half> | en<half2>
          _Z3mapIXadL_ZN4_ops3addEffEE6__halfS1_EvPT0_ | map<_ops::add, __half, __half> | map<add, half> | map<sub>
          _Z2stIJA2_iEEvv | st<?> | st | st<int>
          _ZN2ns1eI13__nv_bfloat16LNS_4KindE1ES2_EEvv | ns::e<__nv_bfloat16, (ns::Kind)1, ns::Kind> | e<nv_bfloat16, 1, Kind> | e<nv_bfloat16, Kind::A>
          _ZN33_GLOBAL__N__eaf2d159_4_m_cu__Z1fv4anonINS_1HES1_EEvv | anon<H, H> | anon<H> | anon<H, G>
          _Z2stIJhljaSt17integral_constantIiLi3EES0_IiLi4EE7__half2EEvv | st<unsigned char, long, unsigned, signed char, std::integral_constant<int, 3>, std::integral_constant<int, 4>, __half2> | st<uint8_t, int64_t, unsigned int, int8_t, integral_constant<signed, 3>> | st<uint8_t, long, uint32_t, char>
          _ZN2ns2in1kIJ6__halfS2_NS0_2OpENS_4TileIS2_Li4EEENS4_IS3_Li2EEEPKS2_S8_EEEvv | ns::in::k<__half, __half, ns::in::Op, ns::Tile<__half, 4>, ns::Tile<ns::in::Op, 2>, __half const*, __half const*> | in::k<half, half, Op, Tile<half, 4>, Tile<in::Op, 2>, const half *> | k<half, half, Op, Tile<float, 4>>
          """)
  void anEntryIsFoundByAnySpellingOfItsOwnArguments(
      String symbol, String readable, String spelling, String other) {
    ModuleSyntax ptx = module(symbol);
    assertThat(Mangling.readable(symbol)).isEqualTo(readable);
    assertThat(Entries.resolve(readable, ptx)).isEqualTo(symbol);
    assertThat(Entries.resolve(spelling, ptx)).isEqualTo(symbol);
    assertThatThrownBy(() -> Entries.resolve(other, ptx))
        .isInstanceOf(BadInputException.class)
        .hasMessageContaining("has no instance");
  }

  @Test
  void typesChooseAmongInstances() {
    ModuleSyntax ptx = module("_Z1kIJfEEvv", "_Z1kIJffEEvv", "_Z1kIJ6__halfEEvv");
    assertThat(Entries.resolve("k<float>", ptx)).isEqualTo("_Z1kIJfEEvv");
    assertThat(Entries.resolve("k<half>", ptx)).isEqualTo("_Z1kIJ6__halfEEvv");
    assertThatThrownBy(() -> Entries.resolve("k<int>", ptx))
        .hasMessageEndingWith("name one of 'k<float>', 'k<float, float>', 'k<__half>'");
  }

  @Test
  void overloadsAreListedByTheirSymbols() {
    assertThatThrownBy(() -> Entries.resolve("k", module("_Z1kPf", "_Z1kPi")))
        .hasMessageEndingWith("name one of '_Z1kPf', '_Z1kPi'");
  }

  @Test
  void aBrokenSymbolIsStillAName() {
    assertThat(Mangling.readable("_Z99k")).isEqualTo("_Z99k");
    assertThat(Mangling.readable("_Z1kI" + "P".repeat(100_000))).isEqualTo("k<?>");
  }

  private static ModuleSyntax module(String... symbols) {
    return ModuleSyntax.parse(
        "k.ptx",
        ".version 8.0 .target sm_80 .address_size 64"
            + Stream.of(symbols)
                .map(symbol -> " .entry " + symbol + "() { ret; }")
                .collect(Collectors.joining()));
  }
}
