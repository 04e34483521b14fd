// From a command line to a Problem.
#include "client/cli/edit.h"
#include "fixture.h"

#define MAX_WORDS 32

static Ikd__V1__Problem *problem_from(const char *line) {
    char *words[MAX_WORDS], *rest = with_double_quotes(line);
    int count = 0;
    while (rest)
        words[count++] = strsep(&rest, " ");
    Arguments arguments;
    Ikd__V1__Problem *problem = NEW_MESSAGE(&scope, problem);
    bool read =
        flags_parse(&scope, words, count, GROUP_GOAL | GROUP_PROBLEM | GROUP_RIG, &arguments) &&
        edit_read_problem(&scope, &arguments, "arm", NULL, problem) &&
        edit_apply(&scope, &arguments, &rig, (EditRoots){.problem = problem});
    return read ? problem : NULL;
}

static const char *const lines[][2] = {
    {"--position -1,2e-1,+3 --kind=look-at",
     "{'goals':[{'target':{'position':[-1,0.2,3]},'kind':'LOOK_AT'}]}"},
    {"--tip a --set goal.blend=0 --and --tip b --priority -1",
     "{'goals':[{'tip':'a','blend':0},{'tip':'b','priority':-1}]}"},
    {"--start 1,0,0,0,1,180,0 --swivel 90 --degrees",
     "{'goals':[{'pole':{'swivel':1.5707963267948966}}],"
     "'start':{'values':[1,0,0,0,1,3.141592653589793,0]}}"},
    {"--degrees --near Elbow=180,neck=0,0,0,1 --near rail=2",
     "{'near':{'joints':['Elbow','neck','rail'],'values':[3.141592653589793,0,0,0,1,2]}}"},
    {"--hold a --hold b,c --stiffness a=0.5 --search local --diagnose",
     "{'held':['a','b','c'],'stiffness':[{'joint':'a','value':0.5}],"
     "'options':{'search':'LOCAL','diagnose':true}}"},
    {"--problem {'goals':[{'tip':'a','weight':2}]} --tip b --set goals[1].positionSpace=link",
     "{'goals':[{'tip':'b','weight':2},{'positionSpace':'LINK'}]}"},
    {"--set body={'joint':'hips'} --set body.freedom=0,0,1 --set held=['a,b'] --set "
     "hold_slides=true",
     "{'held':['a,b'],'holdSlides':true,'body':{'joint':'hips','freedom':[0,0,1]}}"},
};

START_TEST(flags_set_their_fields) {
    const Ikd__V1__Problem *problem = problem_from(lines[_i][0]);
    ck_assert_msg(problem, "%s", scope.failure);
    assert_json(problem, lines[_i][1]);
}
END_TEST

static const char *const mistakes[][2] = {
    {"--pos 1,2,3", "no flag --pos"},
    {"--tip --degrees", "--tip needs LINK"},
    {"--degrees=1", "takes no value"},
    {"--position 1,x,3", "--position: position[1]: must be a number"},
    {"--rpy 1,2", "three angles"},
    {"--rpy 0,180,0", "--rpy: 180 looks like degrees"},
    {"--swivel -30", "-30 looks like degrees"},
    {"--rpy 0,0,0 --rotation 0,0,0,1", "--rpy has set this already"},
    {"--tip a --tip b", "put --and between goals"},
    {"--start 1,rail=2", "name every joint"},
    {"--kind aim", "one of AUTO, POSE"},
    {"--set goal.blnd=1", "Goal has no field \"blnd\""},
    {"--set goals[2].tip=a", "goals[0]"},
    {"--set goals.tip=a", "needs an index"},
    {"--set held.x=a", "has no parts"},
    {"--set held", "PATH=VALUE"},
    {"--hold \xFF", "UTF-8"},
};

START_TEST(mistakes_are_explained) {
    ck_assert_ptr_null(problem_from(mistakes[_i][0]));
    assert_contains(scope.failure, mistakes[_i][1]);
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_checked_fixture(tests, begin_fixture, end_fixture);
    tcase_add_loop_test(tests, flags_set_their_fields, 0, COUNT_OF(lines));
    tcase_add_loop_test(tests, mistakes_are_explained, 0, COUNT_OF(mistakes));
}
