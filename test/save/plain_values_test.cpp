// Numbers, strings and standard containers are saved with none of nlohmann/json in the game's file.

#include "support/fixture.hpp"

#include <weft/save.hpp>

#include <deque>
#include <set>
#include <unordered_map>

#ifdef INCLUDE_NLOHMANN_JSON_HPP_
#error "<weft/save.hpp> has included all of nlohmann/json"
#endif

using namespace weft;
using namespace weft::test;

namespace {

struct Plain : Fixture {
    // The texts are those that nlohmann/json writes, and that earlier saves have.
    template <class T>
    void check(const T& value, const std::string& text) {
        Progress progress;
        run([&] { progress.run([&] { return value; }); });
        const std::string save = progress.to_json();
        BOOST_TEST(save.find("\"value\":" + text + ",") != std::string::npos, save);
        progress = Progress::from_json(save);
        run([&] { BOOST_TEST((progress.run([] { return T(); }) == value)); });
    }
};

}  // namespace

BOOST_FIXTURE_TEST_CASE(standard_types_come_back_whole, Plain) {
    check(0.1F, "0.10000000149011612");
    check('a', "97");
    check(std::string("a \"b\"\n"), R"("a \"b\"\n")");
    check(std::vector{true, false}, "[true,false]");
    check(std::deque<std::set<std::int64_t>>{{2, -1}, {}}, "[[-1,2],[]]");
    check(std::array{1.0, 2.5}, "[1.0,2.5]");
    check(std::unordered_map<std::string, int>{{"b", 2}, {"a", 1}}, R"({"a":1,"b":2})");
    check(std::map<int, std::string>{{7, "x"}}, R"([[7,"x"]])");
    check(std::tuple<int, std::pair<bool, double>>{1, {true, 2}}, "[1,[true,2.0]]");
    check(std::optional(std::vector{~std::uint64_t{0}}), "[[18446744073709551615]]");
}
