#include "rig/pose.h"
#include "support/rigs.h"

#define LINKS "<link name='a'/><link name='b'/><link name='c'/>\n"
#define JOINT(name, type, parent, child, inside)                                                   \
    "<joint name='" name "' type='" type "'><parent link='" parent "'/><child link='" child        \
    "'/>" inside "</joint>\n"
#define ROBOT(inside) "<robot name='r'>" LINKS inside "</robot>"

// The elbow is on line 3.
#define ARM(type, inside)                                                                          \
    ROBOT(JOINT("shoulder", "continuous", "a", "b", "") JOINT("elbow", type, "b", "c", inside))

static IkJoint elbow_of(const char *urdf, const char *warning) {
    const IkRig *rig = must_load(source_of(urdf));
    IkJoint elbow = *joint_named(rig, "elbow");
    ck_assert(warning ? warns_of(rig, warning) : rig->warning_count == 0);
    ik_rig_release(rig);
    return elbow;
}

START_TEST(reads_what_exporters_write) {
    const IkRig *rig = must_load(source_of(
        "\xEF\xBB\xBF\r\n<?xml version='1.0'?>\r\n<!DOCTYPE robot>"
        "<robot name='r' xmlns:xacro='http://example.org'>\r\n"
        "<transmission><joint name='elbow'/></transmission><gazebo><joint "
        "name='x'/></gazebo>" JOINT("elbow", "continuous", "b", "c",
                                    "<origin xyz=' 0\t1\r\n0 '/><axis xyz='0 0 2'/>")
            JOINT("shoulder", "continuous", "a", "b", "")
                JOINT("mount", "fixed", "world", "a",
                      "<axis xyz='0 0 0'/>") "<link name='c'><visual><mesh filename='$(find "
                                             "arm)/c.stl'/></visual></link>"
                                             "<link name='b'/><link name='a'/></robot>"));
    ck_assert(rig->link_count == 4 && rig->joint_count == 2 && !rig->is_skeleton);
    for (int i = 0; i < rig->link_count; i++)
        ck_assert_int_eq(rig->links[i].parent, i - 1);
    ck_assert_str_eq(rig->joints[0].name, "shoulder");
    assert_vector(rig->joints[1].axis, 0, 0, 1);
    assert_at(world_of(rig, "c", VALUES(PI / 2, 1)), 0, 0, 1);
    ik_rig_release(rig);
}
END_TEST

START_TEST(roll_pitch_and_yaw_are_about_fixed_axes) {
    const IkRig *rig = must_load(source_of(ARM("fixed", "<origin rpy='0.1 0.2 0.3'/>")));
    IkQuat rotation = world_of(rig, "c", REST).rotation;
    assert_vector(quat_rotate(rotation, VEC3_X), cos(0.2) * cos(0.3), cos(0.2) * sin(0.3),
                  -sin(0.2));
    assert_vector(quat_unrotate(rotation, VEC3_Z), -sin(0.2), cos(0.2) * sin(0.1),
                  cos(0.2) * cos(0.1));
    ik_rig_release(rig);
}
END_TEST

START_TEST(limits_are_read_as_they_were_meant) {
    IkLimit limit =
        elbow_of(ARM("continuous", "<limit lower='1' upper='0' velocity='2'/>"), NULL).limit;
    ck_assert(limit.given == IK_LIMIT_VELOCITY && limit.velocity == 2 && limit.upper == INFINITY);
    limit = elbow_of(ARM("revolute", "<limit lower='-1e16' upper='1' velocity='0'/>"), NULL).limit;
    ck_assert(limit.given == IK_LIMIT_UPPER && limit.velocity == INFINITY);
    limit = elbow_of(ARM("prismatic", "<limit velocity='-1'/>"), "cannot move").limit;
    ck_assert(limit.lower == 0 && limit.upper == 0);
    ck_assert_uint_eq(elbow_of(ARM("revolute", ""), "no <limit>").limit.given, 0);
    ck_assert_int_eq(elbow_of(ARM("planar", "<limit upper='1'/>"), "not applied").value_count, 3);
    ck_assert_int_eq(elbow_of(ARM("floating", "<origin/><origin/>"), "first <origin>").value_count,
                     7);
}
END_TEST

START_TEST(a_mimic_of_a_mimic_follows_the_independent_joint) {
    const IkRig *rig = must_load(source_of(ROBOT(
        "<link name='d'/>" JOINT("third", "prismatic", "a", "b",
                                 "<mimic joint='second' multiplier='-2' offset='1'/>")
            JOINT("second", "prismatic", "a", "c",
                  "<limit lower='1' upper='0'/><mimic joint='first' multiplier='3' offset='0.25'/>")
                JOINT("first", "continuous", "a", "d", ""))));
    const IkJoint *third = joint_named(rig, "third");
    ck_assert(rig->joint_count == 1 && rig->follower_count == 2 && rig->value_count == 1);
    ck_assert(third->leader == 0 && third->multiplier == -6 && third->offset == 0.5);
    assert_at(world_of(rig, "b", VALUES(2)), -11.5, 0, 0);

    IkError error;
    IkPose pose = {
        .joints = (int[]){1}, .joint_count = 1, .values = (double[]){0}, .value_count = 1};
    ck_assert_int_eq(ik__pose_check(rig, &pose, "start", false, &error), IK_INVALID_ARGUMENT);
    assert_contains(error.message, "follows \"first\"");
    ik_rig_release(rig);
}
END_TEST

static void assert_tip(const char *urdf, const char *tip) {
    const IkRig *rig = must_load(source_of(urdf));
    ck_assert_pstr_eq(rig->tip == IK_NONE ? NULL : rig->links[rig->tip].name, tip);
    ik_rig_release(rig);
}

#define FORK(one, other)                                                                           \
    ROBOT("<link name='" one "'/><link name='" other "'/>" JOINT("j", "continuous", "a", "b", "")  \
              JOINT("k", "fixed", "a", "c", "") JOINT("l", "fixed", "b", one, "")                  \
                  JOINT("m", "fixed", "b", other, ""))

START_TEST(the_tip_is_the_only_end_or_a_flange) {
    assert_tip(ARM("fixed", ""), "c");
    assert_tip(FORK("ee_link", "arm_tool0"), "arm_tool0");
    assert_tip(FORK("camera", "stool"), NULL);
    assert_tip(FORK("left_tool0", "right_tool0"), NULL);
}
END_TEST

static const Refusal REFUSALS[] = {
    {ARM("continuous", "<origin xyz='0,4 0 0'/>"), "line 3: joint \"elbow\"", "decimal points"},
    {ARM("continuous", "<origin rpy='0 0'/>"), "line 3: joint \"elbow\"", "3 numbers"},
    {ARM("continuous", "<origin xyz='0 0 0 0'/>"), "line 3: joint \"elbow\"", "3 numbers"},
    {ARM("continuous", "<origin xyz='0 0 inf'/>"), "line 3: joint \"elbow\"", "finite"},
    {ARM("continuous", "<origin rpy='0 0 inf'/>"), "line 3: joint \"elbow\"", "finite"},
    {ARM("continuous", "<axis xyz='0 0 0'/>"), "line 3: joint \"elbow\"", "axis is zero"},
    {ARM("revolute", "<limit lower='1' upper='-1'/>"), "line 3: joint \"elbow\"", "lower limit"},
    {ARM("revolute", "<limit lower='nan'/>"), "line 3: joint \"elbow\"", "1 number"},
    {ARM("hinge", ""), "line 3: joint \"elbow\"", "use revolute"},
    {ARM("continuous", "<mimic joint='sholder'/>"), "line 3", "did you mean \"shoulder\"?"},
    {ARM("continuous", "<mimic joint='elbow'/>"), "line 3: joint \"elbow\"", "cycle"},
    {ARM("floating", "<mimic joint='shoulder'/>"), "line 3: joint \"elbow\"", "lead or follow"},
    {ARM("continuous", "<origin xyz='${length} 0 0'/>"), "line 3", "run `xacro"},
    {ROBOT("<xacro:arm/>"), "line 2", "run `xacro"},
    {ROBOT(JOINT("j", "fixed", "a", "bb", "")), "line 2: joint \"j\"", "did you mean \"b\"?"},
    {ROBOT(JOINT("j", "fixed", "b", "c", "") JOINT("k", "fixed", "c", "b", "")),
     "line 3: joint \"k\"", "cycle"},
    {ROBOT(JOINT("j", "fixed", "a", "c", "") JOINT("k", "fixed", "b", "c", "")),
     "line 3: joint \"k\"", "already has a parent"},
    {ROBOT(JOINT("j", "fixed", "a", "b", "") JOINT("j", "fixed", "b", "c", "")), "line 3",
     "already a joint"},
    {ROBOT(JOINT("j", "fixed", "a", "b", "")
               JOINT("k", "continuous", "b", "c", "<mimic joint='j'/>")),
     "line 3", "which is fixed"},
    {ROBOT(JOINT("j", "fixed", "a", "b", "")), "\"c\"", "one root"},
    {ROBOT("<joint name='j' type='fixed'/>"), "line 2", "<parent link"},
    {ROBOT("<link name='a'/>"), "line 2", "already a link"},
    {ROBOT("<link/>"), "line 2", "needs a name"},
    {"\n\n" ROBOT("<link>"), "line 4", "malformed"},
    {"<robot/>", "no links", NULL},
};

START_TEST(refusals_name_the_line_and_the_cause) {
    for (int i = 0; i < COUNT_OF(REFUSALS); i++)
        must_refuse_content(REFUSALS[i]);
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_test(tests, reads_what_exporters_write);
    tcase_add_test(tests, roll_pitch_and_yaw_are_about_fixed_axes);
    tcase_add_test(tests, limits_are_read_as_they_were_meant);
    tcase_add_test(tests, a_mimic_of_a_mimic_follows_the_independent_joint);
    tcase_add_test(tests, the_tip_is_the_only_end_or_a_flange);
    tcase_add_test(tests, refusals_name_the_line_and_the_cause);
}
